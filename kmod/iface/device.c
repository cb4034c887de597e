// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/pmc: its file operations, and the entry point of every ioctl.  This file
 * copies requests from and to user space, and leaves the work to lease/.  A
 * file's private_data is its lease or view, or NULL until it has been granted
 * one.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/holder.h"
#include "base/wait.h"
#include "hooks/proc_dirs.h"
#include "hw/hw.h"
#include "iface/device.h"
#include "iface/own.h"
#include "iface/page.h"
#include "iface/rings.h"
#include "lease/admit.h"
#include "lease/lease.h"
#include "lease/read.h"
#include "lease/request.h"
#include "owner/owner.h"
#include "task/permit.h"

/*
 * Each size is the sum of the struct's members, which shows that the ABI has no
 * padding that could leak or differ between compilers.
 */
static_assert(sizeof(struct pmc_core_type) == 64);
static_assert(sizeof(struct pmc_info) == 40 + 4 * 64);
static_assert(sizeof(struct pmc_event) == 144 + 4 * 24);
static_assert(sizeof(struct pmc_lease_info) == 128);
static_assert(sizeof(struct pmc_lease_request) == 64 + 128 + 16);
static_assert(sizeof(struct pmc_select_request) == 16);
static_assert(sizeof(struct pmc_row) == 80);
static_assert(sizeof(struct pmc_value) == 16);
static_assert(sizeof(struct pmc_read_request) == 48);
static_assert(sizeof(struct pmc_spread) == 64);
static_assert(sizeof(struct pmc_list_request) == 24);
static_assert(sizeof(struct pmc_revoke_request) == 16);
static_assert(sizeof(struct pmc_events_request) == 32);
static_assert(sizeof(struct pmc_page) == 64 && sizeof(struct pmc_slot) == 32);
static_assert(sizeof(struct pmc_ring) == 72 && sizeof(struct pmc_entry) == 24);
static_assert(sizeof(struct pmc_sample) == 24 + 24);
static_assert(sizeof(struct pmc_stack) == 8 + 17 * 8);
static_assert(sizeof(struct pmc_map_entry) == 24 + 40);
static_assert(sizeof(struct pmc_task_entry) == 24 + 24);
static_assert(64 + PMC_MAX_EVENTS * 32 <= PAGE_SIZE);

/* The kernel's copy of an ioctl's argument. */
struct pmc_request {
	union {
		struct pmc_info info;
		struct pmc_lease_request lease;
		struct pmc_select_request select;
		struct pmc_read_request read;
		struct pmc_list_request list;
		struct pmc_revoke_request revoke;
		struct pmc_events_request events;
	};
	void __user *user;		/* the original */
	size_t size;			/* the user's size or ours, whichever is less */
};

static int pmc_reply(const struct pmc_request *request)
{
	return copy_to_user(request->user, request, request->size) ? -EFAULT : 0;
}

/*
 * Returns the file's lease, or NULL.  Once set, it stays until the file is
 * freed, so the caller needs no lock or reference.
 */
static struct pmc_lease *pmc_file_lease(struct file *file)
{
	/* Pairs with the release stores in lease/admit.c. */
	return smp_load_acquire(&file->private_data);
}

static int pmc_ioctl_info(struct file *file, struct pmc_request *request)
{
	struct pmc_info *info = &request->info;
	unsigned int t;

	if (info->flags)
		return -EOPNOTSUPP;

	*info = (struct pmc_info){
		.size = info->size,
		.out_abi_level = PMC_ABI_LEVEL,
		.out_state = pmc_owner_state() |
			(pmc_proc_hooked() ? PMC_INFO_PROC_PID : 0) |
			(pmc_rdpmc_permitted() ? PMC_INFO_RDPMC : 0) |
			(pmc_privileged() ? PMC_INFO_PRIVILEGED : 0) |
			(boot_cpu_has(X86_FEATURE_HYPERVISOR) ? PMC_INFO_HYPERVISOR : 0),
		.out_vendor = pmc_hw.vendor ? pmc_hw.vendor->id : PMC_VENDOR_NONE,
		.out_family = boot_cpu_data.x86,
		.out_model = boot_cpu_data.x86_model,
		.out_version = pmc_hw.version,
		.out_nr_leases = pmc_lease_count(),
		.out_nr_types = pmc_hw.nr_types,
	};
	for (t = 0; t < pmc_hw.nr_types; t++) {
		const struct pmc_hw_type *type = &pmc_hw.types[t];

		info->out_types[t] = (struct pmc_core_type){
			.id = type->id,
			.nr_cpus = READ_ONCE(type->nr_cpus),
			.counters = type->counters,
			.firmware = READ_ONCE(type->firmware),
			.privileged = pmc_hw_privileged(type),
			.config_mask = type->config_mask,
			.arch_events = type->arch_events,
			.general_width = type->general_width,
			.fixed_width = type->fixed_width,
			.sides = type->sides,
		};
	}
	return pmc_reply(request);
}

static int pmc_ioctl_lease(struct file *file, struct pmc_request *request)
{
	struct pmc_lease_request *req = &request->lease;
	int err, reply_err;

	req->out_reason = PMC_REASON_NONE;
	req->out_index = 0;
	memset(&req->out_holder, 0, sizeof(req->out_holder));
	err = pmc_lease_grant(req, (struct pmc_lease **)&file->private_data);
	reply_err = pmc_reply(request);

	/* A caller who hears of a failure must not be left holding counters. */
	if (!err && reply_err && !(req->flags & PMC_LEASE_DRY_RUN))
		pmc_lease_release(file->private_data);
	return err ?: reply_err;
}

static int pmc_ioctl_release(struct file *file, struct pmc_request *unused)
{
	return pmc_lease_release(file->private_data);
}

static int pmc_ioctl_select(struct file *file, struct pmc_request *request)
{
	const struct pmc_select_request *req = &request->select;

	if (req->flags & ~PMC_SELECT_START)
		return -EOPNOTSUPP;
	if (req->reserved)
		return -EINVAL;
	return pmc_lease_select(file->private_data, req->set,
				req->flags & PMC_SELECT_START);
}

static int pmc_ioctl_read(struct file *file, struct pmc_request *request)
{
	return pmc_lease_read(file->private_data, &request->read, request->user);
}

static int pmc_ioctl_list(struct file *file, struct pmc_request *request)
{
	struct pmc_list_request *req = &request->list;
	struct pmc_lease_info *infos = NULL;
	int nr = pmc_lease_count(), err = 0;
	unsigned int max;

	if (req->flags)
		return -EOPNOTSUPP;

	/*
	 * Size the array by the number of leases, and retry if that has grown.
	 * The user's capacity could be huge, so it is only an upper limit.
	 */
	do {
		kvfree(infos);
		max = min(2U * nr + 1, req->capacity);
		infos = kvmalloc_array(max, sizeof(*infos), GFP_KERNEL_ACCOUNT);
		if (!infos)
			return -ENOMEM;
		nr = pmc_lease_list(infos, max);
	} while (nr > (int)max && max < req->capacity);

	req->out_nr_leases = nr;
	if (nr < 0)
		err = nr;
	else if (copy_to_user(u64_to_user_ptr(req->leases), infos,
			      min_t(unsigned int, nr, max) * sizeof(*infos)))
		err = -EFAULT;
	kvfree(infos);
	return err ?: pmc_reply(request);
}

static int pmc_ioctl_revoke(struct file *file, struct pmc_request *request)
{
	if (request->revoke.flags)
		return -EOPNOTSUPP;
	return capable(CAP_SYS_ADMIN) ? pmc_lease_revoke(request->revoke.id) : -EPERM;
}

static int pmc_ioctl_events(struct file *file, struct pmc_request *request)
{
	const struct pmc_events_request *req = &request->events;
	char __user *to = u64_to_user_ptr(req->events);
	struct pmc_event *events;
	int i, nr, err;

	if (req->flags)
		return -EOPNOTSUPP;
	if (req->event_size < PMC_EVENT_MIN_SIZE)
		return -EINVAL;
	if (req->event_size > PAGE_SIZE)
		return -E2BIG;

	events = kvmalloc_array(PMC_MAX_EVENTS, sizeof(*events), GFP_KERNEL_ACCOUNT);
	if (!events)
		return -ENOMEM;
	nr = pmc_lease_events(req->id, events);
	err = nr < 0 ? nr : nr > req->capacity ? -ENOSPC : 0;
	for (i = 0; i < nr && !err; i++)
		err = pmc_put_struct(&to, req->event_size, &events[i], sizeof(events[i]));
	kvfree(events);
	return err;
}

/*
 * The sizes of a command's argument, which is @member of struct pmc_request.
 * @last is the last field that it had in the first release of the ABI.
 */
#define PMC_STRUCT(member, last)					\
	.size = sizeof_field(struct pmc_request, member),		\
	.min_size = offsetofend(struct pmc_request, member.last)

/* The ioctls, by number. */
static const struct pmc_command {
	int (*run)(struct file *file, struct pmc_request *request);
	bool needs_lease;		/* -ENOENT if the file has none */
	u16 size;			/* of the argument's struct; 0 if it takes none */
	u16 min_size;			/* the least that a user may pass */
} pmc_commands[] = {
	[_IOC_NR(PMC_IOC_INFO)] = {
		pmc_ioctl_info, PMC_STRUCT(info, out_types) },
	[_IOC_NR(PMC_IOC_LEASE)] = {
		pmc_ioctl_lease, PMC_STRUCT(lease, stack_size) },
	[_IOC_NR(PMC_IOC_RELEASE)] = { pmc_ioctl_release, .needs_lease = true },
	/*
	 * pmc_ioctl() runs these two itself.  They get here only without a
	 * lease or with an argument, to be refused, and so need no function.
	 */
	[_IOC_NR(PMC_IOC_START)] = { .needs_lease = true },
	[_IOC_NR(PMC_IOC_STOP)] = { .needs_lease = true },
	[_IOC_NR(PMC_IOC_SELECT)] = {
		pmc_ioctl_select, .needs_lease = true, PMC_STRUCT(select, reserved) },
	[_IOC_NR(PMC_IOC_READ)] = {
		pmc_ioctl_read, .needs_lease = true, PMC_STRUCT(read, reserved) },
	[_IOC_NR(PMC_IOC_LIST)] = {
		pmc_ioctl_list, PMC_STRUCT(list, out_nr_leases) },
	[_IOC_NR(PMC_IOC_REVOKE)] = { pmc_ioctl_revoke, PMC_STRUCT(revoke, id) },
	[_IOC_NR(PMC_IOC_EVENTS)] = { pmc_ioctl_events, PMC_STRUCT(events, event_size) },
};

/* Copies in an argument, which begins with its own size, and runs the command. */
static int pmc_ioctl_struct(struct file *file, const struct pmc_command *command, void __user *arg)
{
	struct pmc_request request;
	u32 size;
	int err;

	if (get_user(size, (u32 __user *)arg))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(&request, command->size, arg, size);
	if (err)
		return err;

	request.user = arg;
	request.size = min_t(u32, size, command->size);
	return command->run(file, &request);
}

static noinline long pmc_ioctl_command(struct file *file, unsigned int cmd, unsigned long arg,
				       bool has_lease)
{
	unsigned int nr = cmd - _IO(PMC_IOC_TYPE, 0);
	const struct pmc_command *command;

	if (nr >= ARRAY_SIZE(pmc_commands))
		return -ENOTTY;
	command = &pmc_commands[array_index_nospec(nr, ARRAY_SIZE(pmc_commands))];

	if (command->needs_lease && !has_lease)
		return -ENOENT;
	if (command->size)
		return pmc_ioctl_struct(file, command, (void __user *)arg);
	return arg ? -EINVAL : command->run(file, NULL);
}

/*
 * The three fast paths are separate functions, so that none of them has to save
 * the registers that only another needs.
 */
static noinline long pmc_ioctl_start(struct pmc_lease *lease)
{
	return likely(pmc_own_run(lease, true)) ? 0 : pmc_lease_set_running(lease, true);
}

static noinline long pmc_ioctl_stop(struct pmc_lease *lease)
{
	return likely(pmc_own_run(lease, false)) ? 0 : pmc_lease_set_running(lease, false);
}

static noinline long pmc_ioctl_own_read(struct file *file, struct pmc_lease *lease,
					unsigned long arg)
{
	if (likely(pmc_own_read(lease, (void __user *)arg)))
		return 0;
	return pmc_ioctl_command(file, PMC_IOC_READ, arg, true);
}

/*
 * Programs read, start and stop in their inner loops, so those commands bypass
 * the table and try a short cut from own.h first.
 */
static long pmc_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct pmc_lease *lease = pmc_file_lease(file);

	if (likely(lease) && cmd == PMC_IOC_READ)
		return pmc_ioctl_own_read(file, lease, arg);
	if (likely(lease) && cmd == PMC_IOC_START && likely(!arg))
		return pmc_ioctl_start(lease);
	if (likely(lease) && cmd == PMC_IOC_STOP && likely(!arg))
		return pmc_ioctl_stop(lease);
	return pmc_ioctl_command(file, cmd, arg, lease);
}

/* Offset 0 is the calling thread's page, and any other is a CPU's ring. */
static int pmc_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pmc_lease *lease = pmc_file_lease(file);

	if (!lease)
		return -ENOENT;
	return vma->vm_pgoff ? pmc_ring_mmap(lease, vma) : pmc_page_mmap(lease, vma);
}

static ssize_t pmc_read(struct file *file, char __user *to, size_t size, loff_t *pos)
{
	struct pmc_lease *lease = pmc_file_lease(file);

	return lease ? pmc_rings_read(lease, to, size, !(file->f_flags & O_NONBLOCK)) : -ENOENT;
}

static __poll_t pmc_poll(struct file *file, poll_table *table)
{
	struct pmc_lease *lease = pmc_file_lease(file);

	if (!lease)
		return EPOLLERR;
	poll_wait(file, &lease->wait, table);
	return pmc_lease_poll(lease) | pmc_rings_poll(lease->meter.rings);
}

static int pmc_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return stream_open(inode, file);
}

static int pmc_release(struct inode *inode, struct file *file)
{
	struct pmc_lease *lease = file->private_data;
	bool settle;
	u32 flags;

	if (!lease)
		return 0;
	/*
	 * If this ends the last lease, wait for the NMI watchdog to resume.
	 * Whoever ended it earlier has waited already, unless it was abandoned:
	 * the worker that ends those does not wait.
	 */
	settle = !pmc_lease_is_view(lease) && (!pmc_lease_ended(lease) || lease->members.abandoned);
	flags = lease->flags;
	pmc_lease_close(lease, jiffies + PMC_PATIENCE_TO_END);
	if (settle)
		pmc_owner_settle(flags);
	return 0;
}

static const struct file_operations pmc_fops = {
	.owner = THIS_MODULE,
	.open = pmc_open,
	.release = pmc_release,
	.unlocked_ioctl = pmc_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read = pmc_read,
	.mmap = pmc_mmap,
	.poll = pmc_poll,
};

static struct miscdevice pmc_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmc",
	.mode = 0660,
	.fops = &pmc_fops,
};

int __init pmc_device_init(void)
{
	return misc_register(&pmc_device);
}

void pmc_device_exit(void)
{
	misc_deregister(&pmc_device);
}
