// SPDX-License-Identifier: GPL-2.0
/* with_likwid N: three calls of "work" in "outer", written for LIKWID. */
#include <stdio.h>
#include <stdlib.h>

#include <likwid-marker.h>

#include "spin.h"

int main(int argc, char **argv)
{
	unsigned long instructions = strtoul(argv[argc - 1], NULL, 10);
	int nr_events = 4, calls = 0;
	double events[4] = { 0 }, seconds = 0;

	LIKWID_MARKER_INIT;
	LIKWID_MARKER_THREADINIT;
	LIKWID_MARKER_REGISTER("work");
	LIKWID_MARKER_START("work");
	spin(instructions);
	LIKWID_MARKER_STOP("work");
	LIKWID_MARKER_RESET("work");

	LIKWID_MARKER_START("outer");
	for (int i = 0; i < 3; i++) {
		LIKWID_MARKER_START("work");
		spin(instructions);
		LIKWID_MARKER_STOP("work");
	}
	LIKWID_MARKER_STOP("outer");
	LIKWID_MARKER_SWITCH;
	LIKWID_MARKER_GET("work", &nr_events, events, &seconds, &calls);
	LIKWID_MARKER_CLOSE;
	printf("%d %.0f\n", calls, events[0]);
	return nr_events != 1 || seconds <= 0;
}
