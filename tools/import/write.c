// SPDX-License-Identifier: GPL-2.0
/* Lays a catalog out as support/vendor_table.h says.  import.h describes each call. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/print.h"
#include "import.h"

/* The file while it is being made.  All of it is allocated at the start. */
struct image {
	struct vendor_table *table;
	size_t used;
};

static size_t size_of_texts(const struct record_list *list)
{
	size_t size = 0;

	for (size_t i = 0; i < list->count; i++)
		for (int text = 0; text < NR_TEXTS; text++)
			if (list->at[i].texts[text])
				size += strlen(list->at[i].texts[text]) + 1;
	return size;
}

/* An empty string is the file's last byte. */
static uint32_t add_string(struct image *image, const char *text)
{
	size_t offset = image->used;

	if (!text)
		return image->table->size - 1;
	memcpy((char *)image->table + offset, text, strlen(text) + 1);
	image->used += strlen(text) + 1;
	return offset;
}

/* The names are kept together, so that a search touches few pages. */
static void add_entries(struct image *image, struct vendor_entry *entries,
			const struct record_list *list)
{
	for (int text = 0; text < NR_TEXTS; text++)
		for (size_t i = 0; i < list->count; i++)
			entries[i].texts[text] =
				add_string(image, list->at[i].texts[text]);
	for (size_t i = 0; i < list->count; i++) {
		entries[i].config = list->at[i].config;
		entries[i].side = list->at[i].side;
		entries[i].counters = list->at[i].counters;
		entries[i].role = list->at[i].role;
		entries[i].need = list->at[i].need;
		entries[i].check = pmcs_vendor_entry_check(image->table,
							   &entries[i]);
	}
}

/* Returns the bytes of the file, to free. */
static struct vendor_table *lay_out(const struct catalog *catalog)
{
	size_t nr_entries = catalog->events.count + catalog->metrics.count;
	struct image image = { .used = sizeof(struct vendor_table) +
				       nr_entries *
					       sizeof(struct vendor_entry) };
	size_t size = image.used + strlen(catalog->source) + 1 +
		      size_of_texts(&catalog->events) +
		      size_of_texts(&catalog->metrics);
	struct vendor_entry *entries;

	if (size > VENDOR_TABLE_MAX_SIZE)
		die("the lists of '%s' come to more than 64 MiB; get them again",
		    catalog->source);
	image.table = must_calloc(size, 1);
	*image.table =
		(struct vendor_table){ .magic = VENDOR_TABLE_MAGIC,
				       .cpu = catalog->cpu,
				       .size = size,
				       .nr_events = catalog->events.count,
				       .nr_metrics = catalog->metrics.count,
				       .stamp = catalog->stamp };
	image.table->source = add_string(&image, catalog->source);
	image.table->check = pmcs_vendor_table_check(image.table);
	entries = (struct vendor_entry *)(image.table + 1);
	add_entries(&image, entries, &catalog->events);
	add_entries(&image, entries + catalog->events.count, &catalog->metrics);
	return image.table;
}

void table_prepare(const char *path)
{
	const char *directory = dirname(strdupa(path));

	mkdir(dirname(strdupa(directory)), geteuid() ? 0700 : 0755);
	/* Every user reads root's, whatever its umask. */
	if (!mkdir(directory, 0755))
		chmod(directory, 0755);
	if (access(directory, W_OK))
		die("cannot write in '%s': %s; give -o another place, and name that in " VENDOR_TABLE_VARIABLE,
		    directory, strerror(errno));
}

/* Programs may have the old table mapped, so it must never be written in place. */
void table_write(const struct catalog *catalog, const char *path)
{
	struct vendor_table *table = lay_out(catalog);
	char *beside = must_format("%s.XXXXXX", path);
	sigset_t all, before;
	struct stat old;
	int fd, error = 0;

	if (!stat(path, &old) && !S_ISREG(old.st_mode))
		die("'%s' is not a plain file, and would be replaced; give -o another name",
		    path);
	/* A signal would leave the new file behind. */
	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	fd = mkostemp(beside, O_CLOEXEC);
	if (fd < 0 || fchmod(fd, 0644) ||
	    write_text(fd, (const char *)table, table->size) != table->size ||
	    fsync(fd) || rename(beside, path))
		error = errno;
	if (fd >= 0 && error)
		unlink(beside);
	if (error)
		die("cannot write '%s': %s; give -o another place", path,
		    strerror(error));
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(fd);
	free(beside);
	free(table);
}
