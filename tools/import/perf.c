// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the events and metrics that the installed perf has for this CPU, from the
 * output of "perf list -j".  import.h describes each call.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "import.h"

/*
 * perf takes an AMD model that it does not know for the latest of its family, whose
 * events are others.  Each of these is only in the list of that one generation.
 */
static const struct {
	const char *core, *event;
} witnesses[] = {
	{ "Zen 1", "fp_sched_empty" },
	{ "Zen 3", "ls_sw_pf_dc_fills.lcl_l2" },
	{ "Zen 5", "bp_redirects.resync" },
	{ "Zen 6", "bp_fe_redir.resync" },
};

/* Only absolute paths count, since the table records where perf is. */
char *perf_find(void)
{
	char *list = must_format("%s:/usr/bin", getenv("PATH") ?: ""),
	     *rest = list;
	char *path = NULL;
	const char *directory;

	while (!path && (directory = strsep(&rest, ":"))) {
		path = must_format("%s/perf", directory);
		if (*directory != '/' || access(path, X_OK)) {
			free(path);
			path = NULL;
		}
	}
	free(list);
	return path;
}

/*
 * Returns what perf printed, or NULL if it failed or that was not JSON.  Asking for
 * just these two sections keeps it from opening events to try them.
 */
static json_t *run_perf(char *path)
{
	char *argv[] = { path, "list", "-j", "pmu", "metric", NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], status = -1;
	json_t *output;
	FILE *in;
	pid_t pid;

	/* With this, perf would list another CPU's events. */
	unsetenv("PERF_CPUID");
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(ends, O_CLOEXEC))
		die("cannot run %s: %s", path, strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
					 O_WRONLY, 0);
	errno = posix_spawn(&pid, path, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	in = errno ? NULL : fdopen(ends[0], "r");
	if (!in)
		die("cannot run %s: %s; install perf again", path,
		    strerror(errno));
	close(ends[1]);
	output = json_loadf(in, 0, NULL);
	fclose(in);
	waitpid(pid, &status, 0);
	if (!status)
		return output;
	json_decref(output);
	return NULL;
}

/* Takes in one term of an encoding, such as "umask=0x1" or "edge". */
static void add_term(struct fields *fields, char *term)
{
	const struct {
		const char *names;
		uint64_t *field;
		enum vendor_need need;
	} known[] = {
		{ "event", &fields->event, NEEDS_NOTHING },
		{ "umask", &fields->umask, NEEDS_NOTHING },
		{ "cmask", &fields->cmask, NEEDS_NOTHING },
		{ "edge", &fields->edge, NEEDS_NOTHING },
		{ "inv", &fields->invert, NEEDS_NOTHING },
		{ "eq", &fields->equal, NEEDS_NOTHING },
		{ "offcore_rsp snoop_rsp frontend", &fields->side,
		  NEEDS_NOTHING },
		{ "period", NULL, NEEDS_NOTHING },
		{ "ldlat", NULL, NEEDS_PEBS },
		{ "any", NULL, NEEDS_ANY_THREAD },
		{ "in_tx in_tx_cp", NULL, NEEDS_TSX_FILTER },
	};
	const char *name = strsep(&term, "=");
	uint64_t value = 1;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!pmcs_has_word(known[i].names, name) ||
		    (term && !read_number(term, &value)))
			continue;
		if (known[i].field)
			*known[i].field = value;
		fields->need = fields->need ?: known[i].need;
		return;
	}
	fields->need = fields->need ?: NEEDS_OTHER_REGISTER;
}

/* An encoding is such as "cpu_core/event=0xd1,period=0x30d43,umask=0x8/". */
static void add_event(struct catalog *catalog, const json_t *object)
{
	const char *terms = strchr(string_of(object, "Encoding"), '/');
	enum vendor_role role = role_of(string_of(object, "Unit"));
	struct fields fields = { 0 };
	char *copy, *rest;

	/* The generic events have no selector here.  They are our presets. */
	if (!*string_of(object, "Unit") || role == NR_ROLES || !terms ||
	    !strstr(terms, "event="))
		return;
	copy = rest = must_format("%.*s", (int)strcspn(terms + 1, "/"),
				  terms + 1);
	while (rest)
		add_term(&fields, strsep(&rest, ","));
	free(copy);
	catalog_add_event(catalog, object, role, &fields);
}

static bool is_another_generation(const struct catalog *catalog)
{
	for (size_t i = 0; i < ARRAY_SIZE(witnesses); i++)
		if (!strcmp(catalog->core, witnesses[i].core))
			return !record_find(&catalog->events,
					    witnesses[i].event, NR_ROLES);
	return false;
}

const char *perf_read(struct catalog *catalog, bool *has_answered)
{
	json_t *output = run_perf(catalog->source), *object;
	bool has_vendors = false, names_roles = false;
	size_t index;

	*has_answered = json_is_array(output);
	if (!*has_answered)
		return "gives no list as JSON, which takes version 6.2 or later";
	json_array_foreach(output, index, object) {
		enum vendor_role role = role_of(string_of(object, "Unit"));

		if (*string_of(object, "MetricName")) {
			names_roles |= *string_of(object, "Unit");
			catalog_add_metric(catalog, object,
					   role == NR_ROLES ? ROLE_ANY : role);
		} else {
			/* The few events that the kernel names have no topic. */
			has_vendors |= role < NR_ROLES &&
				       *string_of(object, "Topic") &&
				       strstr(string_of(object, "Encoding"),
					      "event=");
			add_event(catalog, object);
		}
	}
	json_decref(output);
	if (!has_vendors || is_another_generation(catalog))
		return "does not know this CPU's events";
	if (!names_roles)
		metrics_find_roles(catalog);
	return NULL;
}
