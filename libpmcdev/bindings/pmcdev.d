// SPDX-License-Identifier: MIT
/**
 * libpmcdev's regions for D. All that has code is a template, so this file is
 * only imported, never compiled. <pmcdev/region.h> describes the C functions.
 */
module pmcdev;

nothrow @nogc:

enum PMC_REGION_EXCLUSIVE = 1U << 0;
enum PMC_REGION_ALL_THREADS = 1U << 1;

extern (C)
{
    int pmc_region_begin_n(scope const char* name, size_t length);
    int pmc_region_end_n(scope const char* name, size_t length);
    int pmc_region_begin_all(scope const char* name);
    int pmc_region_end_all(scope const char* name);
    int pmc_region_read(scope const char* name, uint flags, void* counter);
    int pmc_region_reset(scope const char* name);
    int pmc_region_status() @safe;
    int pmc_region_finish() @safe;
    const(char)* pmc_error();
    const(char)* pmc_status_name(uint status);
    ulong pmc_count(scope const void* counter, uint event);
    uint pmc_counter_events(scope const void* counter);
    const(char)* pmc_counter_name(return scope const void* counter, uint event);
    ulong pmc_counter_calls(scope const void* counter);
    ulong pmc_counter_time(scope const void* counter);
    uint pmc_counter_status(scope const void* counter);
}

/// A region that lasts as long as the result: `auto r = region("solve");`
auto region()(string name) @trusted
{
    static struct Region
    {
        private string name;
        int error; /// What pmc_region_begin_n() returned.

        @disable this(this);

        ~this() nothrow @nogc @trusted
        {
            if (name.ptr)
                pmc_region_end_n(name.ptr, name.length);
        }
    }

    return Region(name, pmc_region_begin_n(name.ptr, name.length));
}

/// A region's finished calls so far. If there is an `error`, all else is 0.
auto totals()(scope const(char)[] name, uint flags = 0) @trusted
{
    import core.stdc.errno : ENAMETOOLONG;

    static struct Totals
    {
        private ulong[960] counter; // a pmc_counter_t
        int error; /// What pmc_region_read() returned.

    const nothrow @nogc @trusted:
        ulong opIndex(uint event) { return pmc_count(&counter, event); }
        uint length() { return pmc_counter_events(&counter); }
        ulong calls() { return pmc_counter_calls(&counter); }
        ulong nanoseconds() { return pmc_counter_time(&counter); }
        bool exact() { return !error && !pmc_counter_status(&counter); }
    }

    char[4096] text = 0;
    Totals result;

    if (name.length >= text.length)
    {
        result.error = -ENAMETOOLONG;
        return result;
    }
    text[0 .. name.length] = name;
    result.error = pmc_region_read(text.ptr, flags, &result.counter);
    return result;
}
