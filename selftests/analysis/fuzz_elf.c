// SPDX-License-Identifier: GPL-2.0
/* A binary, which pmcdev record opens for whoever has mapped it. */
#include <unistd.h>

#include "../../tools/lib/profile/profile.h"
#include "harness.h"

void fuzz(char *text, size_t size)
{
	struct stat file;
	int fd = binary_open(file_with(0, text, size), &file);
	struct build_id id = build_id_of_elf(fd);

	CHECK(id.size <= BUILD_ID_SIZE &&
	      memmem(text, size, id.bytes, id.size));
	close(fd);
}
