// SPDX-License-Identifier: GPL-2.0
/*
 * pmcdev report: reads a recording of pmcdev record, and shows where its samples
 * fell.  This file chooses the events and the output.
 */
#include "report.h"

static struct report report;

static void print(FILE *out)
{
	if (report.options.view == VIEW_FOLDED)
		print_report_folded(out, &report);
	else if (report.options.view == VIEW_FLAME_GRAPH)
		print_flame_graph(out, &report);
	else if (report.options.view != VIEW_ROWS)
		print_report_tree(out, &report);
	else if (report.options.format.kind == PMC_FORMAT_JSON)
		print_report_json(out, &report);
	else if (report.options.format.kind == PMC_FORMAT_CSV)
		print_report_csv(out, &report);
	else
		print_report_table(out, &report);
}

int main(int argc, char **argv)
{
	const struct report_options *options = &report.options;
	struct recording *recording = &report.recording;

	hold_standard_streams();
	report_parse_options(&report.options, argc, argv);
	recording_open(recording, reading.input);
	if (!recording->call_chains && (options->view > VIEW_FOLDED ||
					options->children == CHILDREN_FIRST))
		remark("the recording has no call chains, so no caller is known; record with -g");
	if (options->view == VIEW_ROWS) {
		report.event = reading.event ? recording_event(recording,
							       reading.event) :
					       ALL_EVENTS;
		report_tally(&report);
	} else {
		report.event = recording_one_event(recording);
		report_gather_calls(&report);
	}
	if (options->view == VIEW_FOLDED || options->view == VIEW_FLAME_GRAPH)
		remark_on_frame_pointers(recording);
	remark_on_filters();
	write_output(print, options->view != VIEW_FOLDED &&
				    options->view != VIEW_FLAME_GRAPH &&
				    options->format.kind != PMC_FORMAT_CSV &&
				    !options->is_quiet);
	return 0;
}
