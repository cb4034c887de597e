/* SPDX-License-Identifier: MIT */
/* LIKWID's marker macros. As there, they vanish without LIKWID_PERFMON. */
#ifndef PMCDEV_LIKWID_MARKER_H
#define PMCDEV_LIKWID_MARKER_H

#ifdef LIKWID_PERFMON
#include "likwid.h"
#define PMC_MARKER(call) likwid_marker##call
#else
#define PMC_MARKER(call)
#endif

#define LIKWID_MARKER_INIT PMC_MARKER(Init())
#define LIKWID_MARKER_THREADINIT PMC_MARKER(ThreadInit())
#define LIKWID_MARKER_SWITCH PMC_MARKER(NextGroup())
#define LIKWID_MARKER_CLOSE PMC_MARKER(Close())
#define LIKWID_MARKER_REGISTER(tag) PMC_MARKER(RegisterRegion(tag))
#define LIKWID_MARKER_START(tag) PMC_MARKER(StartRegion(tag))
#define LIKWID_MARKER_STOP(tag) PMC_MARKER(StopRegion(tag))
#define LIKWID_MARKER_RESET(tag) PMC_MARKER(ResetRegion(tag))
#define LIKWID_MARKER_GET(tag, nr_events, events, seconds, calls) \
	PMC_MARKER(GetRegion(tag, nr_events, events, seconds, calls))

#endif /* PMCDEV_LIKWID_MARKER_H */
