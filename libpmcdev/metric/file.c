// SPDX-License-Identifier: MIT
/*
 * Finds and reads the files that define metrics, for pmci_metrics_load(), and
 * hands their text to parse.c.  The built-in file comes first, then those in
 * /etc/pmcdev, then the user's, so that each can override the ones before.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "metric/metric.h"
#include "support/words.h"

#define SYSTEM_DIRECTORY "/etc/pmcdev"
#define EXTENSION ".metrics"
#define MAX_FILE_SIZE (1 << 20)

/* Embeds built-in.metrics in the library, as a string. */
__asm__(".pushsection .rodata\n"
	".local built_in\n"
	"built_in: .incbin \"libpmcdev/metric/built-in.metrics\"\n"
	".byte 0\n"
	".popsection");
extern const char built_in[] __attribute__((visibility("hidden")));

/* A file's path and text, in one allocation.  Its metrics point into both. */
struct metric_file {
	struct metric_file *next;
	char *text;
	char path[];
};

/*
 * Adds a file with zeroed room for @size bytes and a NUL.  NULL if memory is
 * short.
 */
static struct metric_file *add_file(struct metrics *metrics, const char *path,
				    size_t size)
{
	struct metric_file *file =
		calloc(1, sizeof(*file) + strlen(path) + size + 2);

	if (file) {
		file->text = stpcpy(file->path, path) + 1;
		file->next = metrics->files;
		metrics->files = file;
	}
	return file;
}

/* The errno is always EINVAL: callers would take ENOENT for an unknown metric. */
static int fail_file(const char *path, const char *why)
{
	return pmci_fail(
		EINVAL,
		"cannot read metrics from '%s': %s; mend the file, or check PMC_METRICS_FILE",
		path, why);
}

static int read_file(struct metrics *metrics, const char *path, int fd)
{
	struct metric_file *file;
	struct stat status;
	ssize_t size;

	/*
	 * The files are read again for each lookup, and a pipe can be read only
	 * once.
	 */
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return fail_file(path, "it is not a regular file");
	if (status.st_size > MAX_FILE_SIZE)
		return fail_file(path, "it is larger than 1 MiB");
	file = add_file(metrics, path, status.st_size);
	if (!file)
		return pmci_fail_no_memory();
	size = TEMP_FAILURE_RETRY(read(fd, file->text, status.st_size));
	if (size != status.st_size)
		return fail_file(path, size < 0 ? strerror(errno) :
						  "it changed meanwhile");
	if (memchr(file->text, '\0', size))
		return fail_file(path, "it has NUL bytes; save it as UTF-8");
	return pmci_metrics_parse(metrics, file->path, file->text);
}

static int load_file(struct metrics *metrics, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), ret;

	if (fd < 0)
		return fail_file(path, strerror(errno));
	ret = read_file(metrics, path, fd);
	close(fd);
	return ret;
}

static int is_metrics(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot && !strcmp(dot, EXTENSION);
}

/* alphasort() would make the order depend on the host program's locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/*
 * Loads the *.metrics files of the directory whose path is @parent followed by
 * @rest.  It is no error if that is missing, or is another user's and unreadable.
 */
static int load_directory(struct metrics *metrics, const char *parent,
			  const char *rest)
{
	char path[PATH_MAX + NAME_MAX + 2] = "";
	struct dirent **entries = NULL;
	int count, ret = 0;
	size_t length;

	pmcs_append(path, PATH_MAX, "%s%s", parent, rest);
	length = strlen(path);
	count = scandir(path, &entries, is_metrics, by_name);
	for (int i = 0; i < count; i++) {
		path[length] = '\0';
		pmcs_append(path, sizeof(path), "/%s", entries[i]->d_name);
		ret = ret ?: load_file(metrics, path);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

/* Loads each file of a @list of paths that are separated by colons. */
static int load_list(struct metrics *metrics, const char *list)
{
	char *copy = strdup(list), *rest = copy;
	int ret = copy ? 0 : pmci_fail_no_memory();

	while (rest && !ret) {
		const char *path = strsep(&rest, ":");

		if (*path)
			ret = load_file(metrics, path);
	}
	free(copy);
	return ret;
}

/*
 * secure_getenv() keeps a set-user-ID program from reading files that its caller
 * chose.
 */
static int load_user_files(struct metrics *metrics)
{
	const char *config = secure_getenv("XDG_CONFIG_HOME");
	const char *list = secure_getenv("PMC_METRICS_FILE");
	const char *home = secure_getenv("HOME");
	int ret = 0;

	if (config && *config == '/')
		ret = load_directory(metrics, config, "/pmcdev");
	else if (home && *home)
		ret = load_directory(metrics, home, "/.config/pmcdev");
	return ret || !list ? ret : load_list(metrics, list);
}

int pmci_metrics_load(struct metrics *metrics)
{
	struct metric_file *file;
	int ret;

	*metrics = (struct metrics){ 0 };
	file = add_file(metrics, "built-in.metrics", strlen(built_in));
	if (!file)
		return pmci_fail_no_memory();
	memcpy(file->text, built_in, strlen(built_in) + 1);
	ret = pmci_metrics_parse(metrics, file->path, file->text);
	ret = ret ?: load_directory(metrics, SYSTEM_DIRECTORY, "");
	return ret ?: load_user_files(metrics);
}

void pmci_metrics_free(struct metrics *metrics)
{
	while (metrics->files) {
		struct metric_file *next = metrics->files->next;

		free(metrics->files);
		metrics->files = next;
	}
	free(metrics->all);
}
