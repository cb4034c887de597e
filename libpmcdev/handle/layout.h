/* SPDX-License-Identifier: MIT */
/*
 * The offsets of struct members that read.S uses, since assembly cannot include the
 * structs.  reader.c checks each against its struct at compile time.
 */
#ifndef PMCDEV_HANDLE_LAYOUT_H
#define PMCDEV_HANDLE_LAYOUT_H

/* The most terms in one event set. */
#define MAX_SLOTS 32

/* struct reader.  The module's page follows it at READER_PAGE, the page size. */
#define READER_KEY 0
#define READER_KEY_FOUR 8
#define READER_ENTRY 16
#define READER_SLOTS 24
#define READER_HEADER 32
#define READER_PAGE 4096

/* struct pmc_page */
#define PAGE_SEQUENCE 0 /* the status is in the next four bytes */
#define PAGE_SLOTS 64

#define STATUS_NO_RDPMC_BIT 19

/* struct pmc_slot */
#define SLOT_OFFSET 0
#define SLOT_START 8
#define SLOT_MASK 16
#define SLOT_INDEX 24
#define SLOT_SIZE 32

/* pmc_data_t */
#define DATA_HEADER 0 /* the signature, the origin and the status */
#define DATA_STATUS 12
#define DATA_TICKS 16
#define DATA_COUNTS 128

#endif /* PMCDEV_HANDLE_LAYOUT_H */
