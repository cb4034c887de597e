// SPDX-License-Identifier: GPL-2.0
/*
 * Gets a function's instructions from objdump.  That comes with the compiler, so it
 * is wherever DKMS is, and knows every instruction that the compiler does.
 * annotate.h describes each call.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "annotate.h"

struct instruction *instruction_for(struct function *function,
				    const struct frame *frame)
{
	struct instruction *instruction = table_get(&function->instructions,
						    &frame->address,
						    sizeof(frame->address));

	instruction->frame = frame;
	return instruction;
}

/* The binary is its standard input, as it may have no path.  Returns 0 or an errno. */
static int start_objdump(const struct frame *frame, int binary, int output,
			 pid_t *pid)
{
	const char *argv[] = {
		"objdump",
		"--disassemble",
		"--disassemble-zeroes",
		"--no-show-raw-insn",
		reading.no_demangle ? "--wide" : "--demangle",
		intern_format("--start-address=%#" PRIx64, frame->start),
		intern_format("--stop-address=%#" PRIx64, frame->end),
		"/proc/self/fd/0",
		NULL,
	};
	posix_spawn_file_actions_t actions;
	int error;

	/* With this set, it would fetch debug files from the network. */
	unsetenv("DEBUGINFOD_URLS");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, binary, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
					 O_WRONLY, 0);
	error = posix_spawnp(pid, argv[0], &actions, NULL, (char **)argv,
			     environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* Returns the innermost frame at an @address in the same segment as @function. */
static const struct frame *frame_near(const struct function *function,
				      uint64_t address)
{
	const struct frame *known = function->frame;
	const struct mapping mapping = { .image = known->image,
					 .name = known->library };

	return frame_at(&mapping, known->offset + address - known->address,
			DETAIL_SOURCE);
}

/*
 * In stripped code, objdump names a jump's target after whatever symbol is below it, as
 * in "jle 12ec <exit@plt+0x26c>".  This gives it our own name instead.
 */
static const char *relabelled(const struct function *function, const char *text)
{
	const char *operand = text + strcspn(text, " ");
	const struct frame *target;
	char *label;
	uint64_t address = strtoull(operand, &label, 16);

	if (strncmp(label, " <", 2) != 0)
		return intern(text);
	for (target = frame_near(function, address); target->host;)
		target = target->host;
	if (target->address != address || !strstr(target->function, "+0x"))
		return intern(text);
	return intern_format("%.*s <%s+0x%" PRIx64 ">", (int)(label - text),
			     text, target->function, address - target->start);
}

/* Takes "  1139:\tmov    %rdi,%rax", and returns false for any other kind of line. */
static bool take_line(struct function *function, char *line)
{
	char *text;
	uint64_t address = strtoull(line, &text, 16);

	if (strncmp(text, ":\t", 2) != 0 || address < function->frame->start ||
	    address >= function->frame->end)
		return false;
	text += 2;
	text[pmcs_trimmed(text, strcspn(text, "\n"))] = '\0';
	instruction_for(function, frame_near(function, address))->text =
		relabelled(function, text);
	return true;
}

/* Returns NULL, or why there are no instructions. */
static const char *run_objdump(struct function *function, int binary)
{
	size_t size, count = 0;
	char *line = NULL;
	int ends[2], error;
	FILE *listing;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) || !(listing = fdopen(ends[0], "r")))
		die("cannot make a pipe: %s", strerror(errno));
	error = start_objdump(function->frame, binary, ends[1], &pid);
	close(ends[1]);
	while (getline(&line, &size, listing) > 0)
		count += take_line(function, line);
	free(line);
	fclose(listing);
	if (error)
		return intern_format(
			"objdump cannot be run (%s); install binutils",
			strerror(error));
	waitpid(pid, NULL, 0);
	return count ? NULL : "objdump cannot read its binary";
}

static int by_address(const void *a, const void *b)
{
	return order((*(struct instruction *const *)a)->frame->address,
		     (*(struct instruction *const *)b)->frame->address);
}

void disassemble(struct function *function)
{
	const struct image *image = function->frame->image;
	const char *why = "its code is in no file";
	struct stat file;
	int fd = image->kind == IMAGE_FILE || image->kind == IMAGE_VDSO ?
			 image_open(image) :
			 -1;

	if (fd >= 0) {
		function->built = fstat(fd, &file) ? 0 : file.st_mtime;
		why = run_objdump(function, fd);
		close(fd);
	}
	if (why)
		note("%s has only its sampled addresses, as %s",
		     function->frame->function, why);
	qsort((void *)function->instructions.values,
	      function->instructions.count, sizeof(void *), by_address);
}
