// SPDX-License-Identifier: GPL-2.0
/* Lines for the launcher, which reads them from QEMU's standard error. */
#include <stdarg.h>
#include <stdio.h>

#include "pmu.h"

static void report(const char *kind, const struct pmu *pmu, const char *format,
		   va_list arguments)
{
	char text[200];

	/* One write, so that two CPUs' lines do not mix. */
	vsnprintf(text, sizeof(text), format, arguments);
	fprintf(stderr, "rig %s: CPU %u: %s\n", kind, pmu->cpu, text);
}

void report_violation(struct pmu *pmu, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	pmu->violations++;
	report(pmu->catches_violations ? "note" : "violation", pmu, format,
	       arguments);
	va_end(arguments);
}

void report_note(const struct pmu *pmu, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report("note", pmu, format, arguments);
	va_end(arguments);
}
