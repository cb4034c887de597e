// SPDX-License-Identifier: MIT
/* Where a report goes: the names of output files, and adding to one safely. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report.h"
#include "settings.h"

static const char *first_variable(const char *const *names)
{
	for (; *names; names++) {
		const char *value = secure_getenv(*names);

		if (value && *value)
			return value;
	}
	return NULL;
}

/* MPI's come first: mpirun under Slurm starts many ranks from one task. */
const char *pmci_rank(void)
{
	static const char *const names[] = {
		"OMPI_COMM_WORLD_RANK",
		"PMIX_RANK",
		"PMI_RANK",
		"MV2_COMM_WORLD_RANK",
		"PALS_RANKID",
		"SLURM_PROCID",
		NULL,
	};
	const char *rank = first_variable(names);

	if (!rank || rank[strspn(rank, "0123456789")] || strlen(rank) > 9)
		return NULL;
	while (rank[0] == '0' && rank[1])
		rank++;
	return rank;
}

const char *pmci_job(void)
{
	static const char *const names[] = {
		"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
		"FLUX_JOB_ID",	"JOB_ID",    NULL,
	};

	return first_variable(names);
}

const char *pmci_host(char *name, size_t size)
{
	return gethostname(name, size) ? "unknown" : name;
}

static const char *expansion(char letter, char *text, size_t size)
{
	switch (letter) {
	case 'h':
		return pmci_host(text, size);
	case 'p':
		snprintf(text, size, "%d", getpid());
		return text;
	case 'r':
		return pmci_rank() ?: "0";
	case 'j':
		return pmci_job() ?: "0";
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
		/* Only the pattern chooses the directory. */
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

struct text {
	char *bytes;
	size_t size;
};

/* In memory first, so that it can leave in one piece. */
static int compose(struct text *text, uint32_t format, writer_t *writer,
		   const void *subject)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers;
	FILE *out = plain ? open_memstream(&text->bytes, &text->size) : NULL;
	bool failed = !out;

	if (out) {
		callers = uselocale(plain);
		writer(out, format, subject);
		uselocale(callers);
		failed = ferror(out);
		failed |= fclose(out) != 0;
	}
	if (plain)
		freelocale(plain);
	return failed ? pmci_fail_no_memory() : 0;
}

int pmci_write(FILE *out, uint32_t format, writer_t *writer,
	       const void *subject)
{
	struct text text = { 0 };
	int ret;

	if ((format & ~PMC_FORMAT_NO_HEADER) > PMC_FORMAT_JSON)
		return pmci_fail(EINVAL,
				 "unknown format %#x; use a PMC_FORMAT_*",
				 format);
	ret = compose(&text, format, writer, subject);
	if (!ret &&
	    (fflush(out) ||
	     fwrite(text.bytes, 1, text.size, out) != text.size || fflush(out)))
		ret = pmci_fail(errno, "cannot write the report: %m");
	free(text.bytes);
	return ret;
}

static uint32_t format_of(const pmc_control_t *ctl)
{
	const char *ending = strrchr(ctl->output, '.') ?: "";
	size_t length = strlen(ending);

	if (ctl->format != FORMAT_BY_NAME)
		return ctl->format;
	if (pmci_is_word(ending, length, ".json") ||
	    pmci_is_word(ending, length, ".jsonl"))
		return PMC_FORMAT_JSON;
	return pmci_is_word(ending, length, ".csv") ? PMC_FORMAT_CSV :
						      PMC_FORMAT_TEXT;
}

static int write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		ssize_t done = write(fd, bytes, size);

		if (done < 0 && errno != EINTR)
			return -errno;
		if (done > 0) {
			bytes += done;
			size -= done;
		}
	}
	return 0;
}

/* Where a file system has no locks, O_APPEND and a single write must do. */
static int append(int fd, uint32_t format, const struct text *text)
{
	struct flock whole = { .l_type = F_WRLCK };
	struct stat before;
	size_t skip = 0;
	int ret, locked;

	do
		locked = !fcntl(fd, F_OFD_SETLKW, &whole);
	while (!locked && errno == EINTR);
	if (fstat(fd, &before))
		return -errno;
	if (format == PMC_FORMAT_CSV && before.st_size)
		skip = strcspn(text->bytes, "\n") + 1;
	ret = write_all(fd, text->bytes + skip, text->size - skip);

	/* Half a report would spoil the next one too. */
	if (ret && locked && S_ISREG(before.st_mode) &&
	    ftruncate(fd, before.st_size))
		ret = -errno;
	/* A child forked meanwhile shares the lock, and would keep it. */
	whole.l_type = F_UNLCK;
	fcntl(fd, F_OFD_SETLK, &whole);
	return ret;
}

static int write_file(const char *path, uint32_t format,
		      const struct text *text)
{
	int fd = open(path,
		      O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY,
		      0666);
	int ret = fd < 0 ? -errno : append(fd, format, text);

	if (fd >= 0 && close(fd) && !ret)
		ret = -errno;
	if (!ret)
		return 0;
	return pmci_fail(
		-ret,
		"cannot write the report to '%s': %s; name a file in a directory that exists, has room and may be written",
		path, strerror(-ret));
}

/* A relative name starts from @directory, unless that is empty. */
int pmci_write_output(const pmc_control_t *ctl, const char *directory,
		      writer_t *writer, const void *subject)
{
	const char *output = ctl->output;
	uint32_t format = format_of(ctl);
	struct text text = { 0 };
	char path[2 * PATH_MAX] = "";
	int ret;

	if (!*output || !strcmp(output, "stderr"))
		return pmci_write(stderr, format, writer, subject);
	if (!strcmp(output, "stdout") || !strcmp(output, "-"))
		return pmci_write(stdout, format, writer, subject);
	if (*output != '/' && *directory)
		snprintf(path, PATH_MAX, "%s/", directory);
	ret = pmc_output_name(output, path + strlen(path), PATH_MAX);
	if (!ret)
		ret = compose(&text, format, writer, subject);
	if (!ret)
		ret = write_file(path, format, &text);
	free(text.bytes);
	return ret;
}
