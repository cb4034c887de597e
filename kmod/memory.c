// SPDX-License-Identifier: GPL-2.0
/* Memory for records, which a fork needs in atomic context; and its limits. */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "pmcdev.h"

/* Kept until unloading: a few words for each user that ever took a lease. */
struct pmc_user {
	atomic_t leases;
	atomic_long_t bytes;
};

static DEFINE_XARRAY(pmc_users);

/*
 * PREEMPT_RT cannot allocate with preemption off, so there a fork draws on a
 * stock for each power of two.  The large ones are rarely wanted.
 */
#define PMC_STOCK_MIN_SHIFT	8
#define PMC_STOCK_MAX_SHIFT	15
#define PMC_STOCK_BYTES		SZ_256K

static struct pmc_stock {
	struct hlist_head free;
	unsigned int nr;
} pmc_stocks[PMC_STOCK_MAX_SHIFT + 1];

static DEFINE_RAW_SPINLOCK(pmc_stock_lock);	/* guards pmc_stocks */

static void pmc_stock_fill(struct work_struct *work)
{
	unsigned int shift;

	for (shift = PMC_STOCK_MIN_SHIFT; shift <= PMC_STOCK_MAX_SHIFT; shift++) {
		struct pmc_stock *stock = &pmc_stocks[shift];

		while (READ_ONCE(stock->nr) < PMC_STOCK_BYTES >> shift) {
			struct hlist_node *item = kzalloc(BIT(shift), GFP_KERNEL);

			if (!item)
				return;
			raw_spin_lock(&pmc_stock_lock);
			hlist_add_head(item, &stock->free);
			stock->nr++;
			raw_spin_unlock(&pmc_stock_lock);
		}
	}
}

static DECLARE_WORK(pmc_stock_work, pmc_stock_fill);

static void *pmc_stock_take(unsigned int shift)
{
	struct pmc_stock *stock = &pmc_stocks[shift];
	struct hlist_node *item;

	raw_spin_lock(&pmc_stock_lock);
	item = stock->free.first;
	if (item) {
		/* This zeroes the node, as the rest already is. */
		hlist_del_init(item);
		stock->nr--;
	}
	raw_spin_unlock(&pmc_stock_lock);
	return item;
}

/* Zeroed, and for kfree().  Charged to the active memory cgroup, unless from stock. */
void *pmc_alloc(size_t size, gfp_t gfp)
{
	unsigned int shift;

	/* A cgroup over its limit is charged all the same, and delays its own tasks. */
	if (gfp == PMC_GFP_LOCKED)
		return kzalloc(size, GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN) ?:
		       kzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || gfpflags_allow_blocking(gfp))
		return kzalloc(size, gfp | __GFP_ACCOUNT | __GFP_NOWARN);

	shift = max_t(unsigned int, order_base_2(size), PMC_STOCK_MIN_SHIFT);
	if (WARN_ON_ONCE(shift > PMC_STOCK_MAX_SHIFT))
		return NULL;
	queue_work(system_highpri_wq, &pmc_stock_work);
	return pmc_stock_take(shift);
}

/* Counts one more lease against the caller. */
struct pmc_user *pmc_user_get(void)
{
	unsigned long uid = __kuid_val(current_uid());
	struct pmc_user *user = xa_load(&pmc_users, uid), *fresh;

	if (!user) {
		fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
		if (!fresh)
			return ERR_PTR(-ENOMEM);
		user = xa_cmpxchg(&pmc_users, uid, NULL, fresh, GFP_KERNEL);
		if (user)
			kfree(fresh);
		if (xa_is_err(user))
			return ERR_PTR(xa_err(user));
		user = user ?: fresh;
	}
	if (!atomic_add_unless(&user->leases, 1, PMC_MAX_USER_LEASES))
		return ERR_PTR(-EDQUOT);
	return user;
}

/* Here and below, no @user means no limit. */
void pmc_user_put(struct pmc_user *user)
{
	if (user)
		atomic_dec(&user->leases);
}

bool pmc_user_charge(struct pmc_user *user, size_t bytes)
{
	if (!user ||
	    atomic_long_add_return(bytes, &user->bytes) <= PMC_MAX_USER_BYTES)
		return true;
	pmc_user_uncharge(user, bytes);
	return false;
}

void pmc_user_uncharge(struct pmc_user *user, size_t bytes)
{
	if (user)
		atomic_long_sub(bytes, &user->bytes);
}

void __init pmc_memory_init(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		pmc_stock_fill(NULL);
}

void pmc_memory_exit(void)
{
	struct pmc_user *user;
	unsigned long index;
	void *item;

	cancel_work_sync(&pmc_stock_work);
	for (index = 0; index < ARRAY_SIZE(pmc_stocks); index++)
		while ((item = pmc_stock_take(index)))
			kfree(item);

	xa_for_each(&pmc_users, index, user) {
		WARN_ON(atomic_read(&user->leases) ||
			atomic_long_read(&user->bytes));
		kfree(user);
	}
	xa_destroy(&pmc_users);
}
