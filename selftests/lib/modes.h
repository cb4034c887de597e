/* SPDX-License-Identifier: GPL-2.0 */
/* Running a test both while the module serves perf and while it shuts perf out. */
#ifndef SELFTESTS_MODES_H
#define SELFTESTS_MODES_H

#include "harness.h"
#include "lease.h"

/* It counts from the next first lease. A test must leave it on. */
static inline void set_mode(bool serves)
{
	MUST(write_text(PARAMETER("serve_perf"), serves ? "Y" : "N"));
}

/* Variants for a fixture whose set-up calls set_mode(variant->serves). */
#define MODE_VARIANTS(name)                         \
	FIXTURE_VARIANT(name)                       \
	{                                           \
		bool serves;                        \
	};                                          \
	FIXTURE_VARIANT_ADD(name, serving){ true }; \
	FIXTURE_VARIANT_ADD(name, alone)            \
	{                                           \
		false                               \
	}

/* A fixture that does nothing else. */
#define MODE_FIXTURE(name)                 \
	FIXTURE(name){};                   \
	MODE_VARIANTS(name);               \
	FIXTURE_SETUP(name)                \
	{                                  \
		set_mode(variant->serves); \
	}                                  \
	FIXTURE_TEARDOWN(name)             \
	{                                  \
		set_mode(true);            \
	}                                  \
	struct name##_takes_a_semicolon

#endif /* SELFTESTS_MODES_H */
