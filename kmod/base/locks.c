// SPDX-License-Identifier: GPL-2.0
/* The two locks that several layers share.  See locks.h. */

#include "base/locks.h"

DEFINE_MUTEX(pmc_mutex);
DEFINE_RAW_SPINLOCK(pmc_task_lock);
