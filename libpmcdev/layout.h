/* SPDX-License-Identifier: MIT */
/* The offsets that read.S uses. view.c checks them against the structs. */
#ifndef PMCDEV_LAYOUT_H
#define PMCDEV_LAYOUT_H

#define MAX_SLOTS 32

#define VIEW_KEY 0
#define VIEW_ENTRY 8
#define VIEW_ORIGIN 16 /* and the signature */
#define VIEW_PAGE 4096

#define PAGE_SEQUENCE 0 /* and the status */
#define PAGE_SLOTS 64

#define SLOT_OFFSET 0
#define SLOT_START 8
#define SLOT_MASK 16
#define SLOT_INDEX 24
#define SLOT_SIZE 32

#define DATA_ORIGIN 0 /* and the signature */
#define DATA_SEQUENCE 16 /* and the status */
#define DATA_COUNTS 128

#endif /* PMCDEV_LAYOUT_H */
