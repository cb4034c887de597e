// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the guest's shared directories alive across a suspend on Linux 6.1.
 *
 * Its virtio core resets each device on resume, and the 9p driver cannot
 * recover. Later kernels leave alone a device that keeps its state in D3hot;
 * this does the same for the 9p device, by taking over its power management.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm.h>

#define PCI_DEVICE_ID_VIRTIO_9P_MODERN 0x1049

/* Without a callback of ours, the driver's own would run. */
static int keep9p_skip(struct device *dev)
{
	return 0;
}

static int keep9p_sleep(struct device *dev)
{
	struct pci_dev *pdev = to_pci_dev(dev);

	return pci_save_state(pdev) ?: pci_set_power_state(pdev, PCI_D3hot);
}

static int keep9p_wake(struct device *dev)
{
	struct pci_dev *pdev = to_pci_dev(dev);
	int error = pci_set_power_state(pdev, PCI_D0);

	pci_restore_state(pdev);
	return error;
}

static struct dev_pm_domain keep9p_domain = {
	.ops.suspend = keep9p_skip,
	.ops.suspend_noirq = keep9p_sleep,
	.ops.resume_noirq = keep9p_wake,
	.ops.resume = keep9p_skip,
};

static int __init keep9p_init(void)
{
	/* Never put: neither the device nor this module goes away. */
	struct pci_dev *pdev = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET,
					      PCI_DEVICE_ID_VIRTIO_9P_MODERN,
					      NULL);

	if (!pdev)
		return -ENODEV;
	pdev->dev.pm_domain = &keep9p_domain;
	return 0;
}
module_init(keep9p_init);

MODULE_DESCRIPTION("Keep the rig's 9p shares alive across a suspend");
MODULE_LICENSE("GPL");
