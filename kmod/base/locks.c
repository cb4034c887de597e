// SPDX-License-Identifier: GPL-2.0
/* The two locks that several layers share.  locks.h gives the rules and the order. */

#include "base/locks.h"

DEFINE_MUTEX(pmc_mutex);
DEFINE_RAW_SPINLOCK(pmc_task_lock);
