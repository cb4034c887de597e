// SPDX-License-Identifier: MIT
/*
 * Sending a report to a stream, or to the file that the settings name.  This file
 * expands the file's name and opens it; support/output/report_file.c then adds the report
 * under the file's lock.  output.h describes each call.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "handle/control.h"
#include "report/output.h"
#include "support/output/memory_stream.h"
#include "support/origin.h"
#include "support/totals.h"
#include "support/words.h"

/*
 * Returns what %@letter stands for in a file's name, or NULL.  May use @text for
 * it.
 */
static const char *expansion(char letter, char *text, size_t size)
{
	switch (letter) {
	case 'h':
		return pmcs_host(text, size);
	case 'p':
		snprintf(text, size, "%d", getpid());
		return text;
	case 'r':
		return pmcs_rank() ?: "0";
	case 'j':
		return pmcs_job() ?: "0";
	case '%':
		return "%";
	default:
		return NULL;
	}
}

int pmc_output_name(const char *pattern, char *name, size_t size)
{
	size_t used = 0;

	for (const char *c = pattern; *c && used < size; c++) {
		char text[HOST_NAME_MAX + 1];
		const char *value;

		if (*c != '%') {
			name[used++] = *c;
			continue;
		}
		value = expansion(*++c, text, sizeof(text));
		if (!value)
			return pmci_fail(
				EINVAL,
				"'%.128s' has '%.2s'; use %%h, %%p, %%r or %%j, and %%%% for a percent sign",
				pattern, c - 1);
		/*
		 * A slash in a host's or job's name must not lead to another
		 * directory.
		 */
		for (; *value && used < size; value++)
			name[used++] = *value == '/' ? '_' : *value;
	}
	if (used >= size)
		return pmci_fail(ENAMETOOLONG,
				 "'%.128s' makes too long a name; shorten it",
				 pattern);
	name[used] = '\0';
	return 0;
}

bool pmci_collector(struct collector_address *collector)
{
	const char *value = secure_getenv(COLLECTOR_VARIABLE);
	char *rest;

	if (!value || strtoul(value, &rest, 10) != COLLECTOR_LAYOUT)
		return false;
	*collector =
		(struct collector_address){ .uid = strtoul(rest, &rest, 10) };
	return sscanf(rest, "%63s %32s %c", collector->name, collector->token,
		      &collector->marks) == 3;
}

bool pmci_output_is_collected(const pmc_control_t *ctl)
{
	struct collector_address collector;

	return pmci_collector(&collector) &&
	       strstr(ctl->output, collector.name);
}

/*
 * Writing to a pipe that has no reader raises SIGPIPE, and writing past the limit
 * on file size raises SIGXFSZ.  A report must not kill the program, so both are
 * blocked while we write.
 */
struct blocked_signals {
	sigset_t signals, callers;
};

static void block_write_signals(struct blocked_signals *blocked)
{
	sigemptyset(&blocked->signals);
	sigaddset(&blocked->signals, SIGPIPE);
	sigaddset(&blocked->signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &blocked->signals, &blocked->callers);
}

/*
 * Discards the signals that our writes raised, and restores the caller's mask.  A
 * signal that the caller had blocked itself stays pending, as it may be its own.
 */
static void unblock_write_signals(struct blocked_signals *blocked)
{
	const struct timespec no_wait = { 0 };

	if (sigismember(&blocked->callers, SIGPIPE))
		sigdelset(&blocked->signals, SIGPIPE);
	if (sigismember(&blocked->callers, SIGXFSZ))
		sigdelset(&blocked->signals, SIGXFSZ);
	while (sigtimedwait(&blocked->signals, NULL, &no_wait) > 0)
		;
	pthread_sigmask(SIG_SETMASK, &blocked->callers, NULL);
}

int pmci_compose(struct text *text, uint32_t format, composer_t *composer,
		 const void *subject)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers;
	FILE *out = plain ? pmcs_open_memory(&text->bytes, &text->size) : NULL;
	bool failed = !out;

	if (out) {
		struct pmcs_writer writer = {
			.out = out,
			.format = format & ~PMC_FORMAT_NO_HEADER,
		};

		callers = uselocale(plain);
		failed = !composer(&writer, format == PMC_FORMAT_CSV, subject);
		uselocale(callers);
		failed |= !pmcs_close_memory(out);
	}
	if (plain)
		freelocale(plain);
	return failed ? pmci_fail_no_memory() : 0;
}

int pmci_write(FILE *out, uint32_t format, composer_t *composer,
	       const void *subject)
{
	struct text text = { 0 };
	struct blocked_signals blocked;
	int ret;

	if ((format & ~PMC_FORMAT_NO_HEADER) > PMC_FORMAT_JSON)
		return pmci_fail(EINVAL,
				 "unknown format %#x; use a PMC_FORMAT_*",
				 format);
	ret = pmci_compose(&text, format, composer, subject);
	block_write_signals(&blocked);
	if (!ret &&
	    (fflush(out) ||
	     fwrite(text.bytes, 1, text.size, out) != text.size || fflush(out)))
		ret = pmci_fail(errno, "cannot write the report: %m");
	unblock_write_signals(&blocked);
	free(text.bytes);
	return ret;
}

uint32_t pmci_output_format(const pmc_control_t *ctl)
{
	const char *ending = strrchr(ctl->output, '.') ?: "";
	size_t length = strlen(ending);

	if (ctl->format != FORMAT_BY_NAME)
		return ctl->format;
	if (pmcs_is_word(ending, length, ".json") ||
	    pmcs_is_word(ending, length, ".jsonl"))
		return PMC_FORMAT_JSON;
	return pmcs_is_word(ending, length, ".csv") ? PMC_FORMAT_CSV :
						      PMC_FORMAT_TEXT;
}

/* Returns the standard stream that @ctl names, or NULL if it names a file. */
static FILE *stream_of(const pmc_control_t *ctl)
{
	if (!*ctl->output || !strcmp(ctl->output, "stderr"))
		return stderr;
	return !strcmp(ctl->output, "stdout") || !strcmp(ctl->output, "-") ?
		       stdout :
		       NULL;
}

/* Returns the file's expanded name, for the caller to free, or NULL on failure. */
static char *path_of(const struct destination *to)
{
	char *path = to->path ? strdup(to->path) : calloc(2, PATH_MAX);

	if (!path)
		pmci_fail_no_memory();
	if (!path || to->path)
		return path;
	if (*to->ctl->output != '/' && *to->directory)
		snprintf(path, PATH_MAX, "%s/", to->directory);
	if (!pmc_output_name(to->ctl->output, path + strlen(path), PATH_MAX))
		return path;
	free(path);
	return NULL;
}

/*
 * Whether there is a kept descriptor, and it is still ours.  The program may have
 * closed it, and opened something else under its number.
 */
static bool is_still_kept(const struct kept_file *kept)
{
	struct stat file;

	return kept->path_hash && !fstat(kept->fd, &file) &&
	       file.st_dev == kept->device && file.st_ino == kept->inode &&
	       (fcntl(kept->fd, F_GETFL) & O_NONBLOCK);
}

void pmci_output_reset(struct destination *to)
{
	free(to->path);
	free(to->placeholder.bytes);
	*to = (struct destination){ to->ctl, to->directory, .kept = to->kept };
}

void pmci_output_close(struct destination *to)
{
	if (is_still_kept(&to->kept))
		close(to->kept.fd);
	to->kept.path_hash = 0;
	pmci_output_reset(to);
}

/*
 * If root adds a placeholder and so creates the file, only root can open it again.
 * The program may then give up its privilege, so keep a descriptor through which it
 * and its children can still write their reports.
 */
static void keep_if_root(struct kept_file *kept, const char *path, int fd)
{
	struct stat file;

	if (geteuid() || is_still_kept(kept) || fstat(fd, &file))
		return;
	kept->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	kept->path_hash = pmcs_hash_text(HASH_START, path);
	kept->device = file.st_dev;
	kept->inode = file.st_ino;
}

/*
 * Opens the file, or falls back on the kept descriptor.  On failure the result's fd
 * is negative, and errno is set.
 */
static struct report_file open_file(struct destination *to, const char *path,
				    unsigned int patience_ms)
{
	struct report_file file = { .format = pmci_output_format(to->ctl),
				    .own = &to->place,
				    .others = to->others,
				    .nr_others = to->nr_others };
	unsigned int waited_ms = 0;
	int error;

	/* A FIFO's reader may be a moment late. */
	do {
		file.fd = pmcs_file_open(path);
		error = errno;
	} while (file.fd < 0 && error == ENXIO &&
		 pmcs_be_patient(&waited_ms, patience_ms));
	if (file.fd < 0 && is_still_kept(&to->kept) &&
	    to->kept.path_hash == pmcs_hash_text(HASH_START, path)) {
		file.fd = to->kept.fd;
		file.is_inherited = true;
	}
	errno = error;
	return file;
}

static int write_file(struct destination *to, const char *path,
		      const struct text *text)
{
	struct report_file file = open_file(to, path, PATIENCE_MS);
	struct blocked_signals blocked;
	int ret;

	if (file.fd < 0)
		return pmci_fail(
			errno,
			"%m; name a file in a directory that exists, has room and may be written");
	block_write_signals(&blocked);
	ret = pmcs_file_add(&file, text);
	unblock_write_signals(&blocked);
	if (ret)
		pmci_fail(-ret, "%s", file.why);
	if (!file.is_inherited && close(file.fd) && !ret)
		ret = pmci_fail(errno, "%m; make room, or name another file");
	return ret;
}

int pmci_write_output(struct destination *to, composer_t *composer,
		      const void *subject)
{
	uint32_t format = pmci_output_format(to->ctl);
	struct text text = { 0 };
	char *path;
	int ret;

	if (stream_of(to->ctl))
		return pmci_write(stream_of(to->ctl), format, composer,
				  subject);
	path = path_of(to);
	if (!path)
		return -EINVAL;
	ret = pmci_compose(&text, format, composer, subject);
	if (!ret && (ret = write_file(to, path, &text)))
		pmci_fail_within(-ret, "cannot write the report to '%.256s'",
				 path);
	free(text.bytes);
	free(path);
	return ret;
}

static bool is_regular_or_absent(const char *path)
{
	struct stat found;

	return stat(path, &found) || S_ISREG(found.st_mode);
}

bool pmci_output_is_regular(const struct destination *to)
{
	FILE *stream = stream_of(to->ctl);
	char *path = stream ? NULL : path_of(to);
	bool is_regular = path && is_regular_or_absent(path);
	struct stat found;

	free(path);
	return stream ? !fstat(fileno(stream), &found) &&
				S_ISREG(found.st_mode) :
			is_regular;
}

void pmci_output_prepare_placeholder(struct destination *to,
				     composer_t *composer, const void *subject)
{
	free(to->placeholder.bytes);
	to->placeholder = (struct text){ 0 };
	if (stream_of(to->ctl) ||
	    pmci_output_format(to->ctl) != PMC_FORMAT_JSON)
		return;
	to->path = to->path ?: path_of(to);
	if (to->path &&
	    pmci_compose(&to->placeholder, PMC_FORMAT_JSON, composer, subject))
		to->placeholder.size = 0;
}

void pmci_output_add_placeholder(struct destination *to)
{
	struct report_file file;
	struct blocked_signals blocked;

	/*
	 * Do not open a FIFO, whose reader would take our close() for the end of
	 * its input.
	 */
	if (!to->placeholder.size || !is_regular_or_absent(to->path))
		return;
	file = open_file(to, to->path, 0);
	if (file.fd < 0)
		return;
	block_write_signals(&blocked);
	to->place = pmcs_file_hold_place(&file, &to->placeholder);
	unblock_write_signals(&blocked);
	if (to->place.size)
		keep_if_root(&to->kept, to->path, file.fd);
	if (!file.is_inherited)
		close(file.fd);
}
