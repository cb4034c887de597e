// SPDX-License-Identifier: GPL-2.0
/*
 * matrix [SIDE [PASSES [wait]]]: sums a square matrix by rows, which suits a
 * cache, and then by columns, which does not; and both once more. Each phase
 * runs the same instructions on the same numbers. With "wait", it writes a line
 * and waits for a byte, before each phase and after the last.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUNDS 2

static __attribute__((noinline)) long sum(const volatile int *matrix,
					  size_t side, size_t outer,
					  size_t inner)
{
	long total = 0;

	for (size_t i = 0; i < side; i++)
		for (size_t j = 0; j < side; j++)
			total += matrix[i * outer + j * inner];
	return total;
}

static void await_turn(void)
{
	char byte;

	if (write(STDOUT_FILENO, "\n", 1) < 0 ||
	    read(STDIN_FILENO, &byte, 1) < 0)
		err(2, "cannot wait");
}

int main(int argc, char **argv)
{
	size_t side = argc > 1 ? strtoul(argv[1], NULL, 10) : 1024;
	size_t passes = argc > 2 ? strtoul(argv[2], NULL, 10) : 8;
	int *matrix = mmap(NULL, side * side * sizeof(*matrix),
			   PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	long difference = 0;

	if (matrix == MAP_FAILED)
		err(2, "mmap");
	for (size_t i = 0; i < side; i++)
		matrix[i * side + i] = 1;
	for (int round = 0; round < ROUNDS; round++) {
		if (argc > 3)
			await_turn();
		for (size_t i = 0; i < passes; i++)
			difference += sum(matrix, side, side, 1);
		if (argc > 3)
			await_turn();
		for (size_t i = 0; i < passes; i++)
			difference -= sum(matrix, side, 1, side);
	}
	if (argc > 3)
		await_turn();
	return difference != 0;
}
