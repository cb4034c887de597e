// SPDX-License-Identifier: GPL-2.0
/// with_d N: three calls of "work", of N instructions each, in "outer".
import core.stdc.stdio : printf;
import core.stdc.stdlib : atol;

import pmcdev;

void work(ulong instructions) nothrow @nogc
{
    // A slice, so no NUL ends it.
    auto measured = region("workshop"[0 .. 4]);

    asm nothrow @nogc { "1: sub $2, %0; jnz 1b" : "+r" (instructions) : : "cc"; }
}

int main(string[] args)
{
    immutable instructions = atol((args[1] ~ '\0').ptr);

    {
        auto outer = region("outer");

        foreach (i; 0 .. 3)
            work(instructions);
    }
    pmc_region_begin_all("whole");
    pmc_region_end_all("whole");
    try
    {
        auto thrown = region("thrown");

        throw new Exception("out");
    }
    catch (Exception)
    {
    }

    const sums = totals("work");

    printf("%lu %lu\n", sums.calls, sums[0]);
    return !sums.exact || sums.length != 1 || !sums.nanoseconds ||
        totals("outer", PMC_REGION_EXCLUSIVE)[0] >= sums[0] || totals("none").exact;
}
