// SPDX-License-Identifier: GPL-2.0
/* usage: words-cxx COUNT.  Sorts and tallies made-up words with the standard library. */
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace words
{
namespace
{
std::string spelling(unsigned long number)
{
	return "a word of some length " + std::to_string(number % 500);
}
} // namespace

__attribute__((noinline)) size_t tally(unsigned long count)
{
	std::vector<unsigned long> numbers;
	std::map<std::string, int> seen;

	for (unsigned long i = 0; i < count; i++)
		numbers.push_back(i * 2654435761UL % 100003);
	std::sort(numbers.begin(), numbers.end());
	for (unsigned long number : numbers)
		seen[spelling(number)]++;
	return seen.size();
}
} // namespace words

int main(int, char **argv)
{
	unsigned long count = std::stoul(argv[1]);
	std::thread other(
		[count] { std::printf("%zu\n", words::tally(count / 2)); });

	std::printf("%zu\n", words::tally(count));
	other.join();
}
