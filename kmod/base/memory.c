// SPDX-License-Identifier: GPL-2.0
/*
 * Allocation where a plain kzalloc() will not do.  task/ allocates task records
 * and contexts during a fork, in atomic context.  lease/ and iface/ allocate
 * under mutexes, where they must not wait for a memory cgroup.
 */
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "base/memory.h"

/*
 * PREEMPT_RT cannot allocate with preemption off.  There, atomic requests are
 * served from a stock of ready blocks for each power of two, which a worker
 * refills.  Each stock holds the same number of bytes, so there are few of the
 * large blocks, which are rarely wanted.
 */
#define PMC_STOCK_MIN_SHIFT	8
#define PMC_STOCK_MAX_SHIFT	15
#define PMC_STOCK_BYTES		SZ_256K

/*
 * Indexed by the log2 of the block size.  A free block is zero but for its list
 * node.
 */
static struct pmc_stock {
	struct hlist_head free;
	unsigned int nr;
} pmc_stocks[PMC_STOCK_MAX_SHIFT + 1];

/* Guards pmc_stocks.  It leaves interrupts on, so no interrupt handler may take it. */
static DEFINE_RAW_SPINLOCK(pmc_stock_lock);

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
		/* This zeroes the node, and so leaves the whole block zeroed. */
		hlist_del_init(item);
		stock->nr--;
	}
	raw_spin_unlock(&pmc_stock_lock);
	return item;
}

/**
 * pmc_alloc() - allocate zeroed memory, to be freed with kfree()
 * @size: in bytes; at most 1 << PMC_STOCK_MAX_SHIFT if @gfp cannot sleep
 * @gfp: GFP_KERNEL, GFP_ATOMIC, or PMC_GFP_LOCKED under one of our mutexes
 *
 * The memory is charged to the active memory cgroup, unless it comes from the
 * stock, or PMC_GFP_LOCKED has to sleep for it.
 *
 * Context: Not an interrupt handler.  May sleep if @gfp allows.  With
 * GFP_ATOMIC preemption may be off, even on PREEMPT_RT, but this may wake a
 * worker.
 * Return: The memory, or NULL.
 */
void *pmc_alloc(size_t size, gfp_t gfp)
{
	unsigned int shift;

	/*
	 * An atomic charge succeeds even if the cgroup is over its limit, and
	 * the cgroup's own tasks are delayed for it later.  Only if the machine
	 * is short of memory do we sleep, and then without charging.
	 */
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

void __init pmc_memory_init(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		pmc_stock_fill(NULL);
}

void pmc_memory_exit(void)
{
	unsigned int shift;
	void *item;

	cancel_work_sync(&pmc_stock_work);
	for (shift = 0; shift < ARRAY_SIZE(pmc_stocks); shift++)
		while ((item = pmc_stock_take(shift)))
			kfree(item);
}
