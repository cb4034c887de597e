/* SPDX-License-Identifier: MIT */
/*
 * PAPI's high-level calls, as pmcdev's regions. The low-level ones are not
 * here. Only "pkg-config pmcdev-papi" puts this file on the path.
 */
#ifndef PMCDEV_PAPI_H
#define PMCDEV_PAPI_H

#include <errno.h>

#include <pmcdev.h>

#define PAPI_OK 0
#define PAPI_EINVAL (-1)
#define PAPI_ENOMEM (-2)
#define PAPI_EMISC (-14)

#define PAPI_VER_CURRENT 0x07000000

static __inline__ int pmc_papi_code(int ret)
{
	if (ret >= 0)
		return PAPI_OK;
	if (ret == -EINVAL)
		return PAPI_EINVAL;
	return ret == -ENOMEM ? PAPI_ENOMEM : PAPI_EMISC;
}

static __inline__ int PAPI_library_init(int version)
{
	pmc_region_init(NULL);
	return version;
}

static __inline__ int PAPI_hl_region_begin(const char *region)
{
	return pmc_papi_code(pmc_region_begin(region));
}

static __inline__ int PAPI_hl_region_end(const char *region)
{
	return pmc_papi_code(pmc_region_end(region));
}

/* The report has no place for a reading from inside a region. */
static __inline__ int PAPI_hl_read(const char *region)
{
	(void)region;
	return PAPI_OK;
}

/* More regions may follow, so the report still waits for the exit. */
static __inline__ int PAPI_hl_stop(void)
{
	return PAPI_OK;
}

/* Of the calling thread's last failure. */
static __inline__ char *PAPI_strerror(int code)
{
	return (char *)(code == PAPI_OK ? "no error" : pmc_error());
}

#endif /* PMCDEV_PAPI_H */
