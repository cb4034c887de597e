// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the files of the plots, and runs gnuplot on them. It is only ever given a
 * script that we have just written. All this happens in a staging directory, so
 * that only whole files take the places of earlier ones.
 */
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

const char *plots_file(size_t index)
{
	size_t kind = index / NR_PLOT_FILES;

	return kind < ARRAY_SIZE(kinds) ?
		       kinds[kind].files[index % NR_PLOT_FILES] :
		       NULL;
}

static bool cannot_write(const struct directory *directory, const char *name)
{
	complain("cannot write to '%s/%s': %s; mend that, and use rabbit -plot",
		 directory->path, name, strerror(errno));
	return false;
}

static bool save(const struct directory *directory,
		 const struct staging *staging, const char *name,
		 struct draft *draft)
{
	int fd = new_file_in(staging->fd, name);

	return (fd >= 0 && write_draft(fd, draft) && !close(fd)) ||
	       cannot_write(directory, name);
}

/* Returns how many panels the plot has, or -1. */
static int save_plot(const struct directory *directory,
		     const struct staging *staging, const struct kind *kind,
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
		ok = save(directory, staging, kind->files[DATA], &text);
	}
	if (plot.nr_panels && ok) {
		plot_write_script(draft_open(&text), &plot);
		ok = save(directory, staging, kind->files[SCRIPT], &text);
	}
	plot_free(&plot);
	return ok ? (int)plot.nr_panels : -1;
}

/*
 * Returns 0 or an errno. Our standard streams belong to the measured command, so
 * gnuplot gets /dev/null.
 */
static int run_gnuplot(const struct staging *staging, char *script, int *status)
{
	char *argv[] = { "gnuplot", "--default-settings", script, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addfchdir_np(&actions, staging->fd);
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
static bool is_whole_png(const struct staging *staging, const char *name)
{
	static const char last_chunk[] = "IEND\xae\x42\x60\x82";
	int fd = openat(staging->fd, name, O_RDONLY | O_CLOEXEC);
	char end[sizeof(last_chunk)] = "";
	bool whole;

	if (fd < 0)
		return false;
	whole = lseek(fd, 1 - (off_t)sizeof(end), SEEK_END) > 0 &&
		read(fd, end, sizeof(end) - 1) > 0 && !strcmp(end, last_chunk);
	close(fd);
	return whole;
}

static bool draw(const struct directory *directory,
		 const struct staging *staging, const struct kind *kind)
{
	int status = 0;
	int error = run_gnuplot(staging, kind->files[SCRIPT], &status);

	if (error) {
		complain(
			"no pictures, as gnuplot cannot be run: %s; install it, and use rabbit -plot",
			strerror(error));
		return false;
	}
	if (!status && is_whole_png(staging, kind->files[PICTURE]))
		return true;
	unlinkat(staging->fd, kind->files[PICTURE], 0);
	complain(
		"gnuplot did not draw '%s/%s'; to see why, run 'gnuplot %s' there",
		directory->path, kind->files[PICTURE], kind->files[SCRIPT]);
	return false;
}

static bool has_pictures(const struct directory *directory)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (directory_has(directory, kinds[i].files[PICTURE]))
			return true;
	return false;
}

static bool draw_in(const struct directory *directory,
		    const struct staging *staging, const struct series *series)
{
	int panels[ARRAY_SIZE(kinds)];
	bool drawn = true;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		panels[i] = save_plot(directory, staging, &kinds[i], series);
		if (panels[i] < 0)
			return false;
	}
	for (size_t i = 0; drawn && i < ARRAY_SIZE(kinds); i++)
		drawn = !panels[i] || draw(directory, staging, &kinds[i]);
	/*
	 * Scripts are useful even without pictures, but must not stand beside
	 * earlier pictures.
	 */
	if (!drawn && has_pictures(directory))
		return false;
	for (size_t i = 0; plots_file(i); i++)
		if (!staging_move_out(staging, plots_file(i)))
			return cannot_write(directory, plots_file(i));
	return drawn;
}

bool plots_draw(const struct directory *directory, const struct series *series)
{
	static const int ending[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };
	sigset_t held, before;
	struct staging staging;
	bool drawn;

	/*
	 * Signals wait until the staging directory is gone. Ctrl-C still reaches
	 * gnuplot.
	 */
	sigemptyset(&held);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&held, ending[i]);
	sigprocmask(SIG_BLOCK, &held, &before);
	if (staging_create(&staging, directory->fd, "drawing")) {
		drawn = draw_in(directory, &staging, series);
		staging_remove(&staging);
	} else {
		drawn = cannot_write(directory, plots_file(0));
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return drawn;
}
