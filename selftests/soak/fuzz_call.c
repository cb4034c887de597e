// SPDX-License-Identifier: GPL-2.0
/* Odd values, odd addresses, and what every request has in common. */
#include "fuzz.h"

#define PAGE 4096

/* Each room is followed by a page without access. */
void *room(enum room which, size_t size)
{
	static __thread char *rooms[NR_ROOMS];

	if (!rooms[which]) {
		rooms[which] = mmap(NULL, ROOM + PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		MUST(rooms[which] != MAP_FAILED &&
		     !mprotect(rooms[which] + ROOM, PAGE, PROT_NONE));
	}
	MUST(size <= ROOM);
	return rooms[which] + ROOM - size;
}

/* Where not even 4 bytes can be had; also once cut to 32 bits. */
uint64_t bad_address(void)
{
	uint64_t end = (uintptr_t)room(FOR_CPUS, 0);
	const uint64_t addresses[] = {
		8,
		end,
		end - 1,
		end - 3,
		0xffffffff00000010,
		0x8000000000000010,
		UINT64_MAX,
	};

	tally(BAD_ADDRESSES);
	return PICK(addresses);
}

uint32_t odd_word(void)
{
	static const uint32_t edges[] = {
		0,
		4,
		16,
		64,
		80,
		PMC_MAX_EVENTS,
		128,
		240,
		PMC_MIN_SLICE_US,
		PAGE,
		PMC_MAX_EXITED_ROWS,
		PMC_MAX_FREQUENCY,
		PMC_MAX_SLICE_US,
		1U << 31,
	};

	if (one_in(4))
		return one_in(2) ? 1U << below(32) : draw();
	return PICK(edges) + below(3) - 1;
}

uint64_t odd_number(void)
{
	if (one_in(2))
		return one_in(2) ? odd_word() : draw();
	return (1ULL << below(64)) + below(3) - 1;
}

uint32_t some_size(uint32_t size)
{
	return one_in(6) ? size + 8 * below(5) : size;
}

bool is_among(int value, const int *list)
{
	for (; *list != -1; list++)
		if (*list == value)
			return true;
	return false;
}

/* The errors of a request that the module must not even look into. */
static void bounce(int fd, unsigned int command, const void *request,
		   uint32_t size)
{
	uint32_t claimed = size, extra = 1 + below(PAGE - size);
	char *copy = room(FOR_REQUEST, size + extra);
	int want = E2BIG, result;

	memset(mempcpy(copy, request, size), 0, extra);
	switch (below(5)) {
	case 0:
		claimed = below(size);
		want = EINVAL;
		break;
	case 1:
		claimed = PAGE + 1 + (odd_word() >> 1);
		break;
	case 2:
		claimed = size + extra;
		copy[size + below(extra)] = 1;
		break;
	case 3:
		copy = room(FOR_REQUEST, 4 + below(size - 4));
		want = EFAULT;
		break;
	default:
		result = call(fd, command, (void *)(uintptr_t)bad_address());
		EXPECT("a request at a bad address", result, EFAULT, ENOENT);
		return;
	}
	memcpy(copy, &claimed, sizeof(claimed));
	result = call(fd, command, copy);
	EXPECT("a request of a bad size", result, want,
	       IF(command == PMC_IOC_READ || command == PMC_IOC_SELECT,
		  ENOENT));
}

int submit(int fd, unsigned int command, void *request, uint32_t size)
{
	uint32_t claimed = some_size(size);
	char *copy;
	int result;

	if (one_in(25)) {
		bounce(fd, command, request, size);
		tally(SPOILED);
		return BOUNCED;
	}
	copy = room(FOR_REQUEST, claimed);
	memset(mempcpy(copy, request, size), 0, claimed - size);
	memcpy(copy, &claimed, sizeof(claimed));
	result = call(fd, command, copy);
	memcpy(request, copy, size);
	return result;
}
