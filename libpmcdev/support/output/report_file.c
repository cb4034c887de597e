// SPDX-License-Identifier: MIT
/*
 * Appends reports to a shared file under a lock.  report_file.h describes each
 * call.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/output/report_file.h"
#include "support/words.h"

/* A program's first region writes the placeholder, and must not wait long. */
#define PLACEHOLDER_PATIENCE_MS 500
/* A placeholder has the command line, and little else. */
#define MAX_PLACEHOLDER (16 << 20)
/* Every placeholder has this in it. */
#define UNREPORTED ",\"ended\":\"unreported\","

/* As much of a file as is read to tell its format. */
#define HEAD_SIZE 2048
/* What format_in() can return beside PMC_FORMAT_*. */
#define FORMAT_EMPTY 10
#define FORMAT_UNKNOWN 11

static PRINTF(3) int fail(struct report_file *file, int error,
			  const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(file->why, sizeof(file->why), format, args);
	va_end(args);
	return -error;
}

int pmcs_file_open(const char *path)
{
	int flags = O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	struct stat file;
	int fd = -1;

	/* To open a FIFO for reading too would hide that it has no reader. */
	if (stat(path, &file) || S_ISREG(file.st_mode))
		fd = open(path, O_RDWR | flags, 0666);
	if (fd < 0)
		return open(path, O_WRONLY | O_APPEND | flags, 0666);
	/*
	 * O_APPEND is set only now.  If a 9P server saw it at the open, it would
	 * append each page that is written back, instead of writing it in place.
	 */
	fcntl(fd, F_SETFL, O_APPEND | O_NONBLOCK);
	return fd;
}

bool pmcs_file_is_private(int fd)
{
	struct stat file, stream;

	if (fstat(fd, &file) || !S_ISREG(file.st_mode))
		return false;
	for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
		if (i != fd && !fstat(i, &stream) &&
		    stream.st_dev == file.st_dev &&
		    stream.st_ino == file.st_ino)
			return false;
	return true;
}

bool pmcs_be_patient(unsigned int *waited_ms, unsigned int limit_ms)
{
	unsigned int step = MIN(1 + *waited_ms / 4, 50);

	if (*waited_ms >= limit_ms)
		return false;
	poll(NULL, 0, (int)step);
	*waited_ms += step;
	return true;
}

static off_t size_of(int fd)
{
	struct stat file;

	return !fstat(fd, &file) && S_ISREG(file.st_mode) ? file.st_size : 0;
}

static int set_lock(const struct report_file *file, short type)
{
	struct flock whole = { .l_type = type };

	/*
	 * Processes that share an open file description share its OFD locks too,
	 * so they need a lock that belongs to the process.
	 */
	return fcntl(file->fd, file->is_inherited ? F_SETLK : F_OFD_SETLK,
		     &whole);
}

/*
 * Locks the whole file.  Returns 0, -ENOLCK if the file system has no locks, or
 * -EAGAIN after @limit_ms.  With the full PATIENCE_MS, the wait starts again if
 * the file has changed in size: we queue behind any number of writers, but give
 * up on one that has stopped.
 */
static int lock(const struct report_file *file, unsigned int limit_ms)
{
	off_t size = size_of(file->fd);
	unsigned int waited_ms = 0;

	while (set_lock(file, F_WRLCK)) {
		if (errno != EAGAIN && errno != EACCES && errno != EINTR)
			return -ENOLCK;
		if (pmcs_be_patient(&waited_ms, limit_ms))
			continue;
		if (limit_ms < PATIENCE_MS || size == size_of(file->fd))
			return -EAGAIN;
		size = size_of(file->fd);
		waited_ms = 0;
	}
	return 0;
}

/*
 * Tells the file's format from its first line that is not blank or a comment.
 * Reads the start of the file into @head, and points *@line at that line.
 */
static uint32_t format_in(int fd, char *head, size_t size, const char **line)
{
	ssize_t got = pread(fd, head, size - 1, 0);
	char *rest;

	if (!size_of(fd))
		return FORMAT_EMPTY;
	if (got < 0 || !pmcs_file_is_private(fd))
		return FORMAT_UNKNOWN;
	head[got] = '\0';
	/* A long run of blanks is what blank_out() leaves, and only in JSON. */
	if (strspn(head, " ") > size / 2)
		return PMC_FORMAT_JSON;
	for (rest = pmcs_lines_begin(head); *rest;) {
		*line = pmcs_lines_next(&rest);
		*line += strspn(*line, " \t");
		if (!**line || **line == '#')
			continue;
		if (!strcmp(*line, "{") || !strncmp(*line, "{\"", 2))
			return PMC_FORMAT_JSON;
		if ((!strncmp(*line, "event", 5) ||
		     !strncmp(*line, "kind", 4)) &&
		    strstr(*line, "coverage"))
			return PMC_FORMAT_CSV;
		return PMC_FORMAT_TEXT;
	}
	return got == size_of(fd) ? FORMAT_EMPTY : FORMAT_UNKNOWN;
}

/*
 * Returns a negative errno if @text does not belong in this file.  Otherwise
 * returns how many of its bytes to skip: those of a CSV header that the file has
 * already.
 */
static int check_format(struct report_file *file, const char *text)
{
	static const char names[][5] = { "text", "CSV", "JSON" };
	size_t header = strcspn(text, "\r\n");
	const char *line = "";
	char head[HEAD_SIZE];
	uint32_t found = format_in(file->fd, head, sizeof(head), &line);

	if (found == FORMAT_EMPTY)
		return 0;
	if (found != FORMAT_UNKNOWN && found != file->format)
		return fail(
			file, EILSEQ,
			"it holds %s, and this report is %s; name another file, or remove that one",
			names[found], names[file->format]);
	if (file->format != PMC_FORMAT_CSV)
		return 0;
	if (found == PMC_FORMAT_CSV &&
	    (strlen(line) != header || strncmp(line, text, header) != 0))
		return fail(
			file, EILSEQ,
			"its CSV has other columns or another separator than this report; name another file, or remove that one");
	return (int)(header + strspn(text + header, "\r\n"));
}

int pmcs_file_check(struct report_file *file, const char *text)
{
	int ret = check_format(file, text);

	return MIN(ret, 0);
}

static int write_all(int fd, const char *bytes, size_t size)
{
	struct pollfd writable = { .fd = fd, .events = POLLOUT };

	while (size) {
		ssize_t done = write(fd, bytes, size);

		if (done < 0 && errno == EAGAIN)
			poll(&writable, 1, -1);
		else if (done < 0 && errno != EINTR)
			return -errno;
		if (done > 0) {
			bytes += done;
			size -= done;
		}
	}
	return 0;
}

/*
 * Half a report would spoil the next one too, so after a failed write the file is
 * cut back.  That is safe only if it is @locked.
 */
static int append(int fd, bool locked, const char *bytes, size_t size)
{
	off_t before = size_of(fd);
	char last = '\n';
	int ret = 0;

	/* An editor may have saved it without the end of its last line. */
	if (before && pread(fd, &last, 1, before - 1) == 1 && last != '\n')
		ret = write_all(fd, "\n", 1);
	ret = ret ?: write_all(fd, bytes, size);
	if (ret && locked && size_of(fd) > before && ftruncate(fd, before))
		ret = -errno;
	return ret;
}

static uint64_t hash_of(const char *bytes, size_t size)
{
	uint64_t hash = HASH_START;

	while (size--)
		hash = pmcs_hash_word(hash, (unsigned char)*bytes++);
	return hash;
}

/*
 * Returns the placeholder's text for the caller to free, or NULL if it is not at
 * @place.  That needs checking because the file may have been replaced or emptied
 * since, and because @place may have come from another process.
 */
static char *read_placeholder(int fd, const struct place_in_file *place)
{
	char *bytes = place->size && place->size <= MAX_PLACEHOLDER ?
			      malloc(place->size) :
			      NULL;

	if (bytes &&
	    pread(fd, bytes, place->size, place->offset) ==
		    (ssize_t)place->size &&
	    hash_of(bytes, place->size) == place->hash &&
	    memchr(bytes, '\n', place->size) == bytes + place->size - 1 &&
	    memmem(bytes, place->size, UNREPORTED, strlen(UNREPORTED)))
		return bytes;
	free(bytes);
	return NULL;
}

/*
 * Overwrites a placeholder with blanks.  JSON allows those before the report that
 * follows, so nothing has to move.  If this fails, no report is lost: the
 * placeholder just makes one seem to be missing.
 */
static void blank_out(int fd, const struct place_in_file *place)
{
	char *bytes = read_placeholder(fd, place);
	int flags = fcntl(fd, F_GETFL);

	if (bytes && !fcntl(fd, F_SETFL, flags & ~O_APPEND)) {
		memset(bytes, ' ', place->size);
		if (lseek(fd, place->offset, SEEK_SET) >= 0)
			write_all(fd, bytes, place->size);
		fcntl(fd, F_SETFL, flags);
	}
	free(bytes);
}

/*
 * Appends a report and removes its placeholders.  If our own is at the end of the
 * file it is cut off, so a process that has the file to itself leaves no blanks.
 */
static int append_in_place(const struct report_file *file, const char *bytes,
			   size_t size)
{
	const struct place_in_file *own = file->own;
	char *cut = size_of(file->fd) == own->offset + (off_t)own->size ?
			    read_placeholder(file->fd, own) :
			    NULL;
	bool is_cut = cut && !ftruncate(file->fd, own->offset);
	int ret = append(file->fd, true, bytes, size);

	if (ret && is_cut)
		append(file->fd, true, cut, own->size);
	if (!ret && !is_cut)
		blank_out(file->fd, own);
	for (size_t i = 0; !ret && i < file->nr_others; i++)
		blank_out(file->fd, &file->others[i]);
	free(cut);
	return ret;
}

/*
 * Where a file system has no locks, only O_APPEND and a single write keep reports
 * apart, and placeholders stay.
 */
static int add(struct report_file *file, bool locked, const struct text *text)
{
	int skip = check_format(file, text->bytes), ret;

	if (skip < 0)
		return skip;
	if (locked && file->own)
		ret = append_in_place(file, text->bytes + skip,
				      text->size - skip);
	else
		ret = append(file->fd, locked, text->bytes + skip,
			     text->size - skip);
	if (!ret)
		return 0;
	return fail(file, -ret, "%s; make room, or name another file",
		    strerror(-ret));
}

int pmcs_file_add(struct report_file *file, const struct text *text)
{
	int ret = lock(file, PATIENCE_MS);

	if (ret == -EAGAIN)
		return fail(
			file, EAGAIN,
			"another process keeps it locked; let that one go on, or name another file");
	ret = add(file, !ret, text);
	/* Closing would not unlock it if a child, forked meanwhile, had the file. */
	set_lock(file, F_UNLCK);
	return ret;
}

struct place_in_file pmcs_file_hold_place(const struct report_file *file,
					  const struct text *text)
{
	struct place_in_file place = { 0 };
	const char *line;
	struct stat after;
	char head[HEAD_SIZE];
	uint32_t found;

	if (text->size > MAX_PLACEHOLDER || !pmcs_file_is_private(file->fd) ||
	    (fcntl(file->fd, F_GETFL) & O_ACCMODE) != O_RDWR ||
	    lock(file, PLACEHOLDER_PATIENCE_MS))
		return place;
	found = format_in(file->fd, head, sizeof(head), &line);
	if (found != PMC_FORMAT_TEXT && found != PMC_FORMAT_CSV &&
	    !append(file->fd, true, text->bytes, text->size) &&
	    !fstat(file->fd, &after))
		place = (struct place_in_file){
			after.st_ino, after.st_size - (off_t)text->size,
			text->size, hash_of(text->bytes, text->size)
		};
	set_lock(file, F_UNLCK);
	return place;
}
