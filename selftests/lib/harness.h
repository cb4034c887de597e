/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's harness, with the patience that an emulated machine needs. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <kselftest_harness.h>

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#endif /* SELFTESTS_HARNESS_H */
