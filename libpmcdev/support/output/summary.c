// SPDX-License-Identifier: MIT
/* The columns of the table of regions.  A cell that would repeat another is empty. */
#include "support/output/summary.h"

void pmcs_put_summary_line(struct pmcs_writer *writer,
			   const struct pmcs_summary_line *line)
{
	bool is_uneven = line->has_spread && line->min != line->max;

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "", line->name);
	/* A large rate reads better in groups, and its fraction says nothing. */
	if (line->has_value && line->value >= 1e6 && line->value < 1e19)
		pmcs_put_count(writer, "sum", true, (uint64_t)line->value);
	else if (line->has_value)
		pmcs_put_number(writer, "sum", true, "%.3f", line->value);
	else
		pmcs_put_count(writer, "sum", line->has_sum, line->sum);
	pmcs_put_text(writer, "",
		      line->has_value || line->has_sum ? line->unit : NULL);
	pmcs_put_count(writer, "exclusive",
		       line->has_exclusive && line->exclusive != line->sum,
		       line->exclusive);
	pmcs_put_count(writer, "costliest call",
		       line->has_costliest_call &&
			       line->costliest_call != line->sum,
		       line->costliest_call);
	pmcs_put_count(writer, "minimum", line->has_spread, line->min);
	pmcs_put_text(writer, "", is_uneven ? line->min_at : NULL);
	pmcs_put_count(writer, "maximum", line->has_spread, line->max);
	pmcs_put_text(writer, "", is_uneven ? line->max_at : NULL);
	pmcs_put_number(writer, "imbalance", line->has_spread && line->sum,
			"%.1f%%", 100 * line->imbalance);
	pmcs_put_text(writer, "", line->flaw);
	pmcs_end_row(writer);
}
