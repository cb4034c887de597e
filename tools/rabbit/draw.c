// SPDX-License-Identifier: GPL-2.0
/* The plots' files, and gnuplot. It only ever gets a script just written. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rabbit.h"

#define PLOT_FILES(name) { name ".csv", name ".gp", name ".png" }

enum {
	DATA,
	SCRIPT,
	PICTURE,
	NR_PLOT_FILES
};

static const struct kind {
	const char *name;
	bool of_metrics;
	char *files[NR_PLOT_FILES];
} kinds[] = {
	{ "rates", false, PLOT_FILES("rates") },
	{ "ratios", true, PLOT_FILES("ratios") },
};

void plots_remove(const struct directory *directory)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (int file = 0; file < NR_PLOT_FILES; file++)
			unlinkat(directory->fd, kinds[i].files[file], 0);
}

const char *plots_find(const struct directory *directory)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (int file = 0; file < NR_PLOT_FILES; file++)
			if (directory_has(directory, kinds[i].files[file]))
				return kinds[i].files[file];
	return NULL;
}

/* Whole, or not at all. */
static bool save(const struct directory *directory, const char *name,
		 struct draft *draft)
{
	int fd = directory_new_file(directory, name);

	if (fd >= 0 && write_draft(fd, draft) && !close(fd))
		return true;
	complain("cannot write to '%s/%s': %s; mend that, and use rabbit -plot",
		 directory->path, name, strerror(errno));
	if (fd >= 0)
		unlinkat(directory->fd, name, 0);
	return false;
}

/* Returns how many panels the plot has, or -1. */
static int save_plot(const struct directory *directory, const struct kind *kind,
		     const struct series *series)
{
	struct plot plot = {
		.name = kind->name,
		.of_metrics = kind->of_metrics,
		.series = series,
	};
	struct draft text;
	bool ok = true;

	plot_init(&plot);
	if (plot.nr_panels) {
		plot_write_data(draft_open(&text), &plot);
		ok = save(directory, kind->files[DATA], &text);
	}
	if (plot.nr_panels && ok) {
		plot_write_script(draft_open(&text), &plot);
		ok = save(directory, kind->files[SCRIPT], &text);
	}
	plot_free(&plot);
	return ok ? (int)plot.nr_panels : -1;
}

/* Returns 0 or an errno. The streams are the command's, so it gets none. */
static int run_gnuplot(const struct directory *directory, char *script,
		       int *status)
{
	char *argv[] = { "gnuplot", "--default-settings", script, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addfchdir_np(&actions, directory->fd);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null",
						 O_RDWR, 0);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv,
			     environ);
	if (!error)
		waitpid(pid, status, 0);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* gnuplot's exit status does not tell of a full disk. */
static bool is_whole_png(const struct directory *directory, const char *name)
{
	static const char last_chunk[] = "IEND\xae\x42\x60\x82";
	int fd = openat(directory->fd, name, O_RDONLY | O_CLOEXEC);
	char end[sizeof(last_chunk)] = "";
	bool whole;

	if (fd < 0)
		return false;
	whole = lseek(fd, 1 - (off_t)sizeof(end), SEEK_END) > 0 &&
		read(fd, end, sizeof(end) - 1) > 0 && !strcmp(end, last_chunk);
	close(fd);
	return whole;
}

static bool draw(const struct directory *directory, const struct kind *kind)
{
	int status = 0;
	int error = run_gnuplot(directory, kind->files[SCRIPT], &status);

	if (error) {
		complain(
			"no pictures, as gnuplot cannot be run: %s; install it, and use rabbit -plot",
			strerror(error));
		return false;
	}
	if (!status && is_whole_png(directory, kind->files[PICTURE]))
		return true;
	unlinkat(directory->fd, kind->files[PICTURE], 0);
	complain(
		"gnuplot did not draw '%s/%s'; to see why, run 'gnuplot %s' there",
		directory->path, kind->files[PICTURE], kind->files[SCRIPT]);
	return false;
}

bool plots_draw(const struct directory *directory, const struct series *series)
{
	int panels[ARRAY_SIZE(kinds)];

	plots_remove(directory);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		panels[i] = save_plot(directory, &kinds[i], series);
		if (panels[i] < 0)
			return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (panels[i] && !draw(directory, &kinds[i]))
			return false;
	return true;
}
