// SPDX-License-Identifier: MIT
/*
 * Finds where the numbers and names in a formula end, for compile.c.  program.h
 * describes each call.
 *
 * A name may be spelt our way or perf's.  In perf's formulas an '@' stands for a
 * slash, and a backslash goes before a '-', ',' or '=', so these are the same:
 *
 *	cpu/topdown-retiring,cmask=1/u
 *	cpu@topdown\-retiring\,cmask\=1@u
 */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "metric/program.h"
#include "support/words.h"

/* After any other name, a slash is a division. */
static const char pmus[] =
	"cpu cpu_core cpu_atom cpu_midpower cpu_lowpower msr";

static bool is_letter(char c)
{
	return (pmcs_lower(c) >= 'a' && pmcs_lower(c) <= 'z') || c == '_';
}

static bool is_in_word(char c)
{
	return is_letter(c) || pmcs_is_digit(c);
}

const char *pmci_scan_number(const char *at, double *number)
{
	locale_t plain;
	char *end;

	if (!pmcs_is_digit(at[*at == '.']) || pmcs_lower(at[1]) == 'x')
		return NULL;
	/* The host program's locale may have a decimal comma. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return NULL;
	*number = strtod_l(at, &end, plain);
	freelocale(plain);
	/* Some native names begin with digits, and are no numbers. */
	return is_letter(*end) ? NULL : end;
}

/* Returns the end of a name without terms.  A '-' inside it is part of it. */
static const char *end_of_plain(const char *at)
{
	while (is_in_word(*at)) {
		size_t joint = at[1] == '\\' || (at[1] == ':' && at[2] == ':') ?
				       2 :
				       1;

		if (at[joint] && strchr("-.:=%", at[joint]) &&
		    is_in_word(at[joint + 1]))
			at += joint;
		at++;
	}
	return at;
}

/* Returns the end of the name at @at, or NULL if its terms do not end. */
static const char *end_of_name(const char *at)
{
	const char *end = end_of_plain(at);
	char head[sizeof("cpu_lowpower")] = "";

	if (end - at < (ptrdiff_t)sizeof(head))
		memcpy(head, at, end - at);
	if (end == at ||
	    !(*end == '@' || (*end == '/' && pmcs_has_word(pmus, head))))
		return end;
	end = strchr(end + 1, *end);
	if (!end)
		return NULL;
	for (end++; is_letter(*end) || *end == ':';)
		end++;
	return end;
}

int pmci_scan_name(const char **at, char name[PMC_NAME_SIZE])
{
	const char *from = *at, *end = end_of_name(from);
	size_t length = 0;

	if (!end)
		return pmci_fail(
			EINVAL,
			"the formula needs a second '%c' for the event at '%.24s'",
			*end_of_plain(from), from);
	for (; from < end; from++) {
		if (length == PMC_NAME_SIZE - 1)
			return pmci_fail_too_long(*at, PMC_NAME_SIZE);
		if (*from != '\\')
			name[length++] = (char)(*from == '@' ? '/' : *from);
	}
	name[length] = '\0';
	*at = end;
	return 0;
}

const char *pmci_scan_to(const char *at, const char *keyword)
{
	for (size_t depth = 0; *at && (depth || !strchr(",)", *at));) {
		const char *end = end_of_name(at) ?: strchr(at, '\0');

		if (end == at) {
			depth += (*at == '(') - (*at == ')');
			end++;
		} else if (!depth && keyword &&
			   pmcs_is_word(at, end - at, keyword)) {
			break;
		}
		at = end;
	}
	return at;
}
