// SPDX-License-Identifier: GPL-2.0
/*
 * Collects the rows that the checks of pmcdev doctor add, and writes them as
 * text or JSON.  doctor.h describes each call, and docs/commands/doctor.md the
 * fields.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "doctor.h"

#define JSON_VERSION 1
#define INDENT "                         "

/* The verdict on the machine, which is also the exit status. */
enum verdict {
	HEALTHY,
	FAULTY,
	UNCHECKED
};

static const char *const result_names[NR_RESULTS] = { "pass", "warn", "fail",
						      "not checked" };

static struct row *add_row(enum result result, const char *finding)
{
	if (doctor->nr_rows == MAX_ROWS)
		die("too many findings; " REPORT_IT);
	doctor->rows[doctor->nr_rows] = (struct row){ .check = doctor->check,
						      .core = doctor->core,
						      .result = result,
						      .finding = finding };
	return &doctor->rows[doctor->nr_rows++];
}

void row_pass(const char *format, ...)
{
	struct row *row = add_row(PASS, NULL);
	va_list args;

	va_start(args, format);
	vsnprintf(row->detail, sizeof(row->detail), format, args);
	va_end(args);
}

void row_finding(enum result result, const char *finding, const char *format,
		 ...)
{
	struct row *row = add_row(result, finding);
	va_list args;
	char *end;

	va_start(args, format);
	vsnprintf(row->detail, sizeof(row->detail), format, args);
	va_end(args);

	end = strstr(row->detail, "; ");
	snprintf(row->remedy, sizeof(row->remedy), "%s",
		 end ? end + 2 : "mend that, and run it again");
	if (end)
		*end = '\0';
}

void row_blocked(const char *why)
{
	snprintf(add_row(NOT_CHECKED, NULL)->detail, TEXT_SIZE, "%s", why);
}

void row_figure(const char *name, int64_t value)
{
	struct row *row = &doctor->rows[doctor->nr_rows - 1];

	for (size_t i = 0; i < MAX_FIGURES; i++)
		if (!row->figures[i].name) {
			row->figures[i].name = name;
			row->figures[i].value = value;
			return;
		}
}

char *grouped_signed(int64_t value, char text[PMCS_GROUPED_SIZE + 1])
{
	*text = '-';
	pmcs_grouped(value < 0 ? -(uint64_t)value : (uint64_t)value,
		     text + (value < 0));
	return text;
}

static void print_line(const char *text)
{
	pmcs_plain_text(stdout, text);
	putchar('\n');
}

static void print_row(const struct row *row)
{
	printf("%-13s%-12s",
	       row->result == FAIL ? "FAIL" : result_names[row->result],
	       row->check);
	if (row->core && row->core->cpu >= 0)
		printf("%s, CPU %d: ", row->core->name, row->core->cpu);
	else if (row->core)
		printf("%s: ", row->core->name);
	print_line(row->detail);
	if (!row->finding)
		return;
	printf(INDENT "finding: %s\n" INDENT "remedy: ", row->finding);
	print_line(row->remedy);
}

void report_begin(void)
{
	if (doctor->format.kind == PMC_FORMAT_JSON)
		return;
	for (unsigned int i = 0; i < doctor->nr_facts; i++) {
		printf("%-13s", doctor->facts[i].name);
		print_line(doctor->facts[i].value);
	}
	putchar('\n');
	must_flush(stdout);
}

void report_progress(void)
{
	while (doctor->format.kind != PMC_FORMAT_JSON &&
	       doctor->nr_printed < doctor->nr_rows)
		print_row(&doctor->rows[doctor->nr_printed++]);
	must_flush(stdout);
}

static void put_row(struct pmcs_writer *writer, const struct row *row)
{
	int cpu = row->core ? row->core->cpu : -1;

	pmcs_begin_row(writer);
	pmcs_put_text(writer, "check", row->check);
	pmcs_put_text_or_null(writer, "core",
			      row->core ? row->core->name : NULL);
	pmcs_put_count(writer, "cpu", pmcs_or_null(cpu >= 0), cpu);
	pmcs_put_text(writer, "result", result_names[row->result]);
	pmcs_put_text_or_null(writer, "finding", row->finding);
	pmcs_put_text(writer, "detail", row->detail);
	pmcs_put_text_or_null(writer, "remedy",
			      row->finding ? row->remedy : NULL);
	pmcs_begin_object(writer, "figures");
	for (size_t i = 0; i < MAX_FIGURES && row->figures[i].name; i++)
		pmcs_put_number(writer, row->figures[i].name, true, "%" PRId64,
				row->figures[i].value);
	pmcs_end_object(writer);
	pmcs_end_row(writer);
}

static void print_json(enum verdict verdict)
{
	static const char *const names[] = { "healthy", "faulty", "unchecked" };
	struct pmcs_writer writer = writer_for(stdout, doctor->format);

	pmcs_begin_object(&writer, NULL);
	pmcs_put_count(&writer, "version", true, JSON_VERSION);
	pmcs_put_text(&writer, "type", "doctor");
	pmcs_put_text(&writer, "verdict", names[verdict]);
	pmcs_begin_object(&writer, "facts");
	for (unsigned int i = 0; i < doctor->nr_facts; i++)
		pmcs_put_text(&writer, doctor->facts[i].name,
			      doctor->facts[i].value);
	pmcs_end_object(&writer);
	pmcs_begin_array(&writer, "checks");
	for (unsigned int i = 0; i < doctor->nr_rows; i++)
		put_row(&writer, &doctor->rows[i]);
	pmcs_end_array(&writer);
	pmcs_end_object(&writer);
	pmcs_finish(&writer);
}

static void print_summary(enum verdict verdict,
			  const unsigned int totals[NR_RESULTS])
{
	const char *sentence = "This machine is set up, and counts correctly.";

	if (verdict == FAULTY)
		sentence = "Something is wrong: see the lines marked FAIL.";
	else if (verdict == UNCHECKED)
		sentence = "The counting could not be checked.";
	else if (totals[NOT_CHECKED])
		sentence = "The checks that could be made found no fault.";
	printf("\n%u passed, %u warned, %u failed, %u not checked. %s\n",
	       totals[PASS], totals[WARN], totals[FAIL], totals[NOT_CHECKED],
	       sentence);
}

int report_end(void)
{
	unsigned int totals[NR_RESULTS] = { 0 };
	enum verdict verdict = UNCHECKED;

	for (unsigned int i = 0; i < doctor->nr_rows; i++) {
		const struct row *row = &doctor->rows[i];

		totals[row->result]++;
		if (row->result == PASS && !strcmp(row->check, "exactness"))
			verdict = HEALTHY;
	}
	if (totals[FAIL])
		verdict = FAULTY;

	report_progress();
	if (doctor->format.kind == PMC_FORMAT_JSON)
		print_json(verdict);
	else
		print_summary(verdict, totals);
	return verdict;
}
