/* SPDX-License-Identifier: MIT */
/* Remedies in the words of the distribution that we run on. */
#ifndef PMCDEV_DISTRIBUTION_H
#define PMCDEV_DISTRIBUTION_H

#include <stdbool.h>

enum pmci_package {
	PMCI_PACKAGE_HEADERS, /* those of the running kernel */
	PMCI_PACKAGE_MOKUTIL,
	PMCI_PACKAGE_AUDIT2ALLOW,
};

#define PMCI_ADVICE_SIZE 160

/* Writes an order such as "run 'sudo dnf install mokutil'"; returns @advice. */
char *pmci_how_to_install(enum pmci_package package,
			  char advice[PMCI_ADVICE_SIZE]);

/* Whether our Debian packages are of any use here. */
bool pmci_has_apt(void);

/* The string lasts until the end of the block. */
#define PMCI_HOW_TO_INSTALL(package) \
	pmci_how_to_install(package, (char[PMCI_ADVICE_SIZE]){ 0 })

#endif /* PMCDEV_DISTRIBUTION_H */
