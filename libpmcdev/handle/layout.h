/* SPDX-License-Identifier: MIT */
/* The offsets that read.S uses. view.c checks them against the structs. */
#ifndef PMCDEV_LAYOUT_H
#define PMCDEV_LAYOUT_H

#define MAX_SLOTS 32

#define VIEW_KEY 0
#define VIEW_KEY_FOUR 8
#define VIEW_ENTRY 16
#define VIEW_SLOTS 24
#define VIEW_LABEL 32
#define VIEW_PAGE 4096

#define PAGE_SEQUENCE 0 /* and the status */
#define PAGE_SLOTS 64

#define STATUS_NO_RDPMC_BIT 19

#define SLOT_OFFSET 0
#define SLOT_START 8
#define SLOT_MASK 16
#define SLOT_INDEX 24
#define SLOT_SIZE 32

#define DATA_LABEL 0 /* the signature, the origin and the status */
#define DATA_STATUS 12
#define DATA_TICKS 16
#define DATA_COUNTS 128

#endif /* PMCDEV_LAYOUT_H */
