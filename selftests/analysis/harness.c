// SPDX-License-Identifier: GPL-2.0
/* Between libFuzzer and a parser, which may want a file, or refuse by exiting. */
#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <jansson.h>

#include "../lib/cpus.h"
#include "harness.h"

#define EXIT_REFUSED 125

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's and the sanitizer's. */
_Noreturn void __real_exit(int status);
size_t __sanitizer_get_current_allocated_bytes(void);
void __sanitizer_report_error_summary(const char *summary);

static jmp_buf *refusal;

_Noreturn void __wrap_exit(int status)
{
	if (!refusal)
		__real_exit(status);
	CHECK(status == EXIT_REFUSED);
	longjmp(*refusal, 1);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Standard error is closed, but the sanitizer has a copy. */
void broken(const char *file, int line, const char *promise)
{
	char text[2 * PMC_MESSAGE_SIZE];

	snprintf(text, sizeof(text), "%s:%d: not so: %s\nThe last error: %s",
		 file, line, promise, pmc_error());
	__sanitizer_report_error_summary(text);
	abort();
}

bool succeeded(int ret)
{
	const char *sentence = pmc_error();

	if (ret >= 0)
		return true;
	CHECK(ret > -4096 && strchr(sentence, ' ') && !strchr(sentence, '\n'));
	CHECK(strcmp(sentence, "no error") != 0);
	return false;
}

bool survives(void (*step)(void *context), void *context)
{
	jmp_buf here;

	if (setjmp(here)) {
		refusal = NULL;
		return false;
	}
	refusal = &here;
	step(context);
	refusal = NULL;
	return true;
}

/*
 * LeakSanitizer needs ptrace(), which containers may forbid. What is allocated
 * once and kept is no leak, so it counts only if it happens each time.
 */
void without_leaks(void (*step)(char *text, size_t size), char *text,
		   size_t size)
{
	bool grew = true;

	for (int attempt = 0; grew && attempt < 4; attempt++) {
		size_t before = __sanitizer_get_current_allocated_bytes();

		step(text, size);
		grew = __sanitizer_get_current_allocated_bytes() > before;
	}
	CHECK(!grew);
}

const char *file_with(unsigned int which, const void *data, size_t size)
{
	static struct {
		int fd;
		char path[32];
	} files[2];

	if (!*files[which].path) {
		files[which].fd = memfd_create("input", 0);
		sprintf(files[which].path, "/proc/self/fd/%d", files[which].fd);
	}
	CHECK(pwrite(files[which].fd, data, size, 0) == (ssize_t)size);
	CHECK(!ftruncate(files[which].fd, (off_t)size));
	return files[which].path;
}

FILE *nowhere(void)
{
	static FILE *null;

	if (!null)
		null = fopen("/dev/null", "w");
	return null;
}

bool is_json(const char *text)
{
	json_t *value = json_loads(
		text, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, NULL);
	bool valid = value;

	json_decref(value);
	return valid;
}

struct pmc_info cpu_for(char choice)
{
	const struct pmc_info cpus[] = {
		intel(0x5e),  intel(0x0f),  intel(0x3c),     intel(0x7e),
		intel(0x8f),  intel(0xfe),  hybrid(0x97),    hybrid(0xbd),
		amd(0x10, 2), amd(0x15, 2), amd(0x17, 0x31), amd(0x19, 0x61),
	};
	struct pmc_info info =
		cpus[(choice & 0x7f) % (sizeof(cpus) / sizeof(*cpus))];

	info.out_state = choice & 0x80 ? PMC_INFO_PRIVILEGED : 0;
	return info;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = malloc(size + 1);

	CHECK(text);
	memcpy(text, data, size);
	text[size] = '\0';
	fuzz(text, size);
	free(text);
	return 0;
}
