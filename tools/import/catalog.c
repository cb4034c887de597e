// SPDX-License-Identifier: GPL-2.0
/*
 * Collects events and metrics, from whichever source.  perf's output and the vendors'
 * lists use the same keys for all but an event's encoding.  import.h describes each
 * call.
 */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "import.h"

#define NAME_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-%"
/* It leaves room for a prefix and a mode. */
#define MAX_NAME (PMC_NAME_SIZE - 24)

const char *string_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

bool read_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !errno && strchr(",", *end);
}

enum vendor_role role_of(const char *pmu)
{
	static const char *const pmus[NR_ROLES] = { "cpu default_core",
						    "cpu_core", "cpu_atom",
						    "cpu_lowpower" };
	enum vendor_role role = ROLE_ANY;

	while (*pmu && role < NR_ROLES && !pmcs_has_word(pmus[role], pmu))
		role++;
	return role;
}

void record_set(struct record *record, enum vendor_text text, const char *value,
		size_t length)
{
	char *copy = length ? must_format("%.*s", (int)length, value) : NULL;

	if (copy)
		pmcs_make_one_line(copy);
	free(record->texts[text]);
	record->texts[text] = copy;
}

static void set_whole(struct record *record, enum vendor_text text,
		      const char *value)
{
	record_set(record, text, value, pmcs_trimmed(value, strlen(value)));
}

struct record *record_add(struct record_list *list, const char *name,
			  enum vendor_role role)
{
	struct record *record;

	if (list->count == list->room) {
		list->room = 2 * list->room + 64;
		list->at = must_realloc(list->at, list->room, sizeof(*record));
	}
	record = &list->at[list->count];
	*record = (struct record){ .role = role, .order = list->count++ };
	record->texts[TEXT_NAME] = must_format("%s", name);
	return record;
}

struct record *record_find(const struct record_list *list, const char *name,
			   enum vendor_role role)
{
	for (size_t i = 0; i < list->count; i++)
		if ((role == NR_ROLES || list->at[i].role == role) &&
		    pmcs_same_name(list->at[i].texts[TEXT_NAME], name))
			return &list->at[i];
	return NULL;
}

static bool can_be_typed(const char *name)
{
	return *name && strlen(name) <= MAX_NAME &&
	       !name[strspn(name, NAME_LETTERS)];
}

/* Some brief descriptions only repeat the name. */
static void describe(struct record *record, const json_t *object)
{
	const char *brief = string_of(object, "BriefDescription");

	if (!*brief || !strncasecmp(brief, record->texts[TEXT_NAME],
				    strlen(record->texts[TEXT_NAME])))
		brief = *string_of(object, "PublicDescription") ?
				string_of(object, "PublicDescription") :
				brief;
	set_whole(record, TEXT_DESCRIPTION, brief);
}

/*
 * Intel names a fixed counter by event 0 and a unit mask, and the library knows the first
 * four of those.  This gives the event of the other three.  The oldest lists have no
 * such code, or a made-up one, so perf goes by the names there, and so do we.
 */
static uint64_t intel_selector(const char *name, uint64_t config)
{
	static const uint64_t later[] = { [5] = 0x0073, 0x019c, 0x02c2 };

	if (pmcs_has_word("inst_retired.any inst_retired.any_p", name))
		return 0x00c0;
	if (pmcs_has_word("cpu_clk_unhalted.thread cpu_clk_unhalted.core",
			  name))
		return 0x003c;
	if (pmcs_same_name(name, "cpu_clk_unhalted.ref"))
		return 0x0300;
	if (config & 0xff || config >> 8 >= ARRAY_SIZE(later))
		return config;
	return later[config >> 8] ?: config;
}

void catalog_add_event(struct catalog *catalog, const json_t *object,
		       enum vendor_role role, const struct fields *fields)
{
	bool is_intel = catalog->cpu.vendor == PMC_VENDOR_INTEL;
	const char *name = string_of(object, "EventName");
	char lower[PMC_NAME_SIZE];
	struct record *record;

	if (!can_be_typed(name))
		return;
	pmcs_copy_lower(lower, name);
	record = record_add(&catalog->events, lower, role);
	describe(record, object);
	record->side = fields->side;
	record->counters = fields->counters;
	record->need = fields->need;
	record->config = (fields->event & 0xff) | (fields->umask & 0xff) << 8 |
			 fields->edge << 18 | fields->invert << 23 |
			 fields->cmask << 24 | fields->event >> 8 << 32 |
			 fields->equal << 36 | fields->umask >> 8 << 40;
	if (is_intel)
		record->config = intel_selector(name, record->config);
	/* A field that is wider than any we know would run into its neighbour. */
	if (fields->event > (is_intel ? 0xff : 0xfff) ||
	    fields->umask > (is_intel ? 0xffff : 0xff) ||
	    fields->cmask > 0xff ||
	    (fields->edge | fields->invert | fields->equal) > 1)
		record->need = NEEDS_OTHER_REGISTER;
}

/* perf has a factor and a unit as one string, such as "100%" or "6.1e-5MiB". */
static void set_scale(struct record *record, const char *text)
{
	char *unit = (char *)text;

	if (isdigit((unsigned char)*text) && strtod(text, &unit) != 1)
		record_set(record, TEXT_SCALE, text, unit - text);
	set_whole(record, TEXT_UNIT, unit + strspn(unit, BLANKS));
}

/* Intel's descriptions end with "Sample with: EVENT_PS;OTHER."; _PS asks for PEBS. */
static void set_locator(struct record *record, const char *description)
{
	static const char lead[] = "Sample with: ";
	const char *name = strstr(description, lead);
	size_t length;

	if (!name)
		return;
	name += strlen(lead);
	length = strspn(name, NAME_LETTERS);
	length -= length && name[length - 1] == '.';
	if (length > 3 && !strncmp(name + length - 3, "_PS", 3))
		length -= 3;
	record_set(record, TEXT_LOCATOR, name, length);
	if (length)
		pmcs_copy_lower(record->texts[TEXT_LOCATOR],
				record->texts[TEXT_LOCATOR]);
}

/* Adds the @groups, which have semicolons or blanks between them, that @record lacks. */
static void join_groups(struct record *record, const char *groups)
{
	char *copy = must_format("%s", groups), *rest = copy;
	const char *group;

	while ((group = strsep(&rest, "; "))) {
		const char *old = record->texts[TEXT_GROUPS] ?: "";
		char *joined;

		if (!can_be_typed(group) || pmcs_has_word(old, group) ||
		    !strcmp(group, "No_group"))
			continue;
		joined = must_format("%s%s%s", old, *old ? " " : "", group);
		free(record->texts[TEXT_GROUPS]);
		record->texts[TEXT_GROUPS] = joined;
	}
	free(copy);
}

void catalog_add_metric(struct catalog *catalog, const json_t *object,
			enum vendor_role role)
{
	char name[PMC_NAME_SIZE] = "";
	struct record *record;
	size_t length = 0;

	/* One of Intel's names has had a stray blank. */
	for (const char *c = string_of(object, "MetricName");
	     *c && length <= MAX_NAME; c++)
		if (*c != ' ')
			name[length++] = *c;
	if (!can_be_typed(name) || !*string_of(object, "MetricExpr"))
		return;
	record = record_add(&catalog->metrics, name, role);
	describe(record, object);
	record_set(record, TEXT_FORMULA, string_of(object, "MetricExpr"),
		   strlen(string_of(object, "MetricExpr")));
	set_whole(record, TEXT_THRESHOLD, string_of(object, "MetricThreshold"));
	set_scale(record, string_of(object, "ScaleUnit"));
	set_locator(record, string_of(object, "PublicDescription"));
	join_groups(record, string_of(object, "MetricGroup"));
}

static int by_name_and_role(const struct record *a, const struct record *b)
{
	return pmcs_vendor_order(a->texts[TEXT_NAME], b->texts[TEXT_NAME]) ?:
		       (int)a->role - (int)b->role;
}

static int in_table_order(const void *a, const void *b)
{
	const struct record *x = a, *y = b;

	return by_name_and_role(x, y) ?:
		       (x->order > y->order) - (x->order < y->order);
}

/* perf gives a metric once for each of its groups. */
void records_settle(struct record_list *list)
{
	size_t kept = 0;

	if (list->count)
		qsort(list->at, list->count, sizeof(*list->at), in_table_order);
	for (size_t i = 0; i < list->count; i++) {
		struct record record = list->at[i];

		if (!kept || by_name_and_role(&list->at[kept - 1], &record)) {
			list->at[kept++] = record;
			continue;
		}
		join_groups(&list->at[kept - 1],
			    record.texts[TEXT_GROUPS] ?: "");
		for (int text = 0; text < NR_TEXTS; text++)
			free(record.texts[text]);
	}
	list->count = kept;
}
