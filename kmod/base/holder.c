// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds a lease, and the limits on each unprivileged user.
 *
 * lease/request.c records the holder when a lease is asked for.  Every layer
 * that allocates memory for the lease then charges it here.  One user may have
 * PMC_MAX_USER_LEASES leases and PMC_MAX_USER_BYTES bytes, over all processes.
 */
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "base/holder.h"

/*
 * What one user has in use.  An entry is only a few words, so it is kept until
 * the module is unloaded, and needs no reference count.
 */
struct pmc_user {
	atomic_t leases;
	atomic_long_t bytes;
};

/* Each struct pmc_user, indexed by real uid. */
static DEFINE_XARRAY(pmc_users);

/* Finds or creates the entry of the calling user, and counts one more lease in it. */
static struct pmc_user *pmc_user_get(void)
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

/**
 * pmc_holder_init() - record the calling process as the holder of a lease
 * @holder: zeroed by the caller
 *
 * The references taken here are dropped by pmc_holder_uninit() and then
 * pmc_holder_free().
 *
 * Context: The task that asks for the lease.
 */
void pmc_holder_init(struct pmc_holder *holder)
{
	holder->privileged = pmc_privileged();
	holder->secret = holder->privileged || !pmc_current_dumpable() ||
			 !cap_isclear(current_cred()->cap_permitted);
	holder->pid = get_pid(task_tgid(current));
	holder->pid_ns = get_pid_ns(task_active_pid_ns(current));
	holder->cred = get_current_cred();
	holder->memcg = get_mem_cgroup_from_mm(current->mm);
	get_task_comm(holder->comm, current);
}

/**
 * pmc_holder_limit() - subject a holder to its user's limits
 * @holder: describes the calling process, and has been charged nothing yet
 *
 * This counts one more lease against the user.  A holder for which it is not
 * called has no limits.
 *
 * Context: May sleep.
 * Return: 0, -EDQUOT if the user has too many leases, or -ENOMEM.
 */
int pmc_holder_limit(struct pmc_holder *holder)
{
	struct pmc_user *user = pmc_user_get();

	if (IS_ERR(user))
		return PTR_ERR(user);
	holder->user = user;
	return 0;
}

/**
 * pmc_holder_charge() - count memory against the limit of a holder's user
 * @holder: the holder of the lease that needs the memory
 * @bytes: how much
 *
 * To give the bytes back, either call pmc_holder_uncharge(), or add them to
 * @holder->charged and leave that to pmc_holder_uninit().
 *
 * Context: Any.
 * Return: false, with nothing charged, if the user would exceed the limit.
 */
bool pmc_holder_charge(const struct pmc_holder *holder, size_t bytes)
{
	struct pmc_user *user = holder->user;

	if (!user || atomic_long_add_return(bytes, &user->bytes) <= PMC_MAX_USER_BYTES)
		return true;
	pmc_holder_uncharge(holder, bytes);
	return false;
}

/**
 * pmc_holder_uncharge() - undo pmc_holder_charge()
 * @holder: the holder that was charged
 * @bytes: how much to give back
 *
 * Context: Any.
 */
void pmc_holder_uncharge(const struct pmc_holder *holder, size_t bytes)
{
	if (holder->user)
		atomic_long_sub(bytes, &holder->user->bytes);
}

/**
 * pmc_holder_uninit() - return a lease's share of the limits, and most references
 * @holder: the holder of a lease that is being destroyed
 *
 * A fork that is under way may still allocate from the holder's memory cgroup.
 * The caller therefore drops that last reference with pmc_holder_free(), after
 * an RCU grace period.
 *
 * Context: Process context.
 */
void pmc_holder_uninit(struct pmc_holder *holder)
{
	pmc_holder_uncharge(holder, holder->charged);
	if (holder->user)
		atomic_dec(&holder->user->leases);
	put_pid(holder->pid);
	put_pid_ns(holder->pid_ns);
	put_cred(holder->cred);
}

/**
 * pmc_holder_free() - drop the reference to the holder's memory cgroup
 * @holder: passed to pmc_holder_uninit() at least a grace period ago
 *
 * Context: Does not sleep, so an RCU callback may call it.
 */
void pmc_holder_free(struct pmc_holder *holder)
{
	mem_cgroup_put(holder->memcg);
}

/* Frees the users' entries.  Every lease must have been destroyed. */
void pmc_holders_exit(void)
{
	struct pmc_user *user;
	unsigned long uid;

	xa_for_each(&pmc_users, uid, user) {
		WARN_ON(atomic_read(&user->leases) || atomic_long_read(&user->bytes));
		kfree(user);
	}
	xa_destroy(&pmc_users);
}
