// SPDX-License-Identifier: GPL-2.0
/*
 * Making the file "pmc" appear in every task's /proc directory, for
 * iface/proc.c.
 *
 * procfs builds those directories from fixed tables, so we use ftrace to divert
 * their lookup and readdir functions.  A lookup of our name is sent to the
 * lookup function of procfs's root directory, which finds the ordinary entry
 * /proc/pmc.  That way procfs builds the inode, and nothing in it points into
 * this module.  A readdir goes through a wrapper that appends the name.
 */
#include <linux/proc_fs.h>

#include "base/wait.h"
#include "hooks/ftrace.h"
#include "hooks/proc_dirs.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

/* The directory position after our entry: beyond any that procfs itself uses there. */
#define PMC_POS_END	0x10000

static bool pmc_dirs_hooked;			/* constant after load */
static atomic_t pmc_nr_listing;		/* calls inside pmc_readdir() */

/* Stands between procfs and the reader, to learn why a listing stopped. */
struct pmc_listing {
	struct dir_context ctx;		/* given to procfs */
	struct dir_context *real;	/* the reader's */
	bool full;			/* the reader had no room for the last entry */
};

static pmc_filldir_t pmc_filldir(struct dir_context *ctx, const char *name, int len,
				 loff_t pos, u64 ino, unsigned int type)
{
	struct pmc_listing *listing = container_of(ctx, struct pmc_listing, ctx);
	pmc_filldir_t result;

	listing->real->pos = ctx->pos;
	result = listing->real->actor(listing->real, name, len, pos, ino, type);
	listing->full = pmc_filldir_stopped(result);
	return result;
}

/* Runs in place of procfs's readdir: calls it, and appends our name if it finished. */
static int pmc_readdir(struct file *file, struct dir_context *ctx)
{
	struct pmc_listing listing = { .ctx = *ctx, .real = ctx };
	struct inode *dir = file_inode(file);
	int err;

	listing.ctx.actor = pmc_filldir;
	err = file->f_op->iterate_shared(file, &listing.ctx);
	ctx->pos = listing.ctx.pos;

	/*
	 * We list inode number 1, as procfs does for a file that it has not
	 * looked up.  A mount with subset=pid hides /proc/pmc, so it gets no
	 * entry.
	 */
	if (!err && !listing.full && ctx->pos < PMC_POS_END &&
	    proc_sb_info(dir->i_sb)->pidonly != PROC_PIDONLY_ON &&
	    dir_emit(ctx, PMC_PROC_NAME, strlen(PMC_PROC_NAME), 1, DT_REG))
		ctx->pos = PMC_POS_END;

	atomic_dec(&pmc_nr_listing);
	return err;
}

/* At the entry to a task directory's readdir(file, ctx). */
static void notrace pmc_divert_readdir(unsigned long ip, unsigned long parent_ip,
				       struct ftrace_ops *ops,
				       struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);

	/* Let pmc_readdir()'s own call through. */
	if (((struct dir_context *)regs->si)->actor == pmc_filldir)
		return;
	atomic_inc(&pmc_nr_listing);
	regs->ip = (unsigned long)pmc_readdir;
}

/* At the entry to a task directory's lookup(dir, dentry, flags). */
static void notrace pmc_divert_lookup(unsigned long ip, unsigned long parent_ip,
				      struct ftrace_ops *ops,
				      struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);
	const struct dentry *dentry = (struct dentry *)regs->si;
	struct inode *root = d_inode(dentry->d_sb->s_root);

	if (strcmp(dentry->d_name.name, PMC_PROC_NAME))
		return;
	regs->di = (unsigned long)root;
	regs->ip = (unsigned long)root->i_op->lookup;
}

static struct pmc_hook pmc_proc_hooks[] = {
	{ "proc_tgid_base_lookup", pmc_divert_lookup, .diverts = true },
	{ "proc_tid_base_lookup", pmc_divert_lookup, .diverts = true },
	{ "proc_tgid_base_readdir", pmc_divert_readdir, .diverts = true },
	{ "proc_tid_base_readdir", pmc_divert_readdir, .diverts = true },
};

/* Removes the first @nr hooks, and waits for the listings that they diverted. */
static void pmc_proc_unhook(unsigned int nr)
{
	while (nr--)
		pmc_hook_unregister(&pmc_proc_hooks[nr]);
	pmc_drain(&pmc_nr_listing);
}

/*
 * Sets all the hooks or none.  A failure is only logged: the rest works without
 * them.
 */
void __init pmc_proc_hook_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pmc_proc_hooks); i++) {
		int err = pmc_hook_register(&pmc_proc_hooks[i]);

		if (err) {
			pmc_proc_unhook(i);
			pr_notice("no /proc/<pid>/pmc: ftrace refused (%d); all else works\n", err);
			return;
		}
	}
	pmc_dirs_hooked = true;
}

void pmc_proc_hook_exit(void)
{
	if (pmc_dirs_hooked)
		pmc_proc_unhook(ARRAY_SIZE(pmc_proc_hooks));
}

/* Whether /proc/<pid>/pmc exists.  Any context. */
bool pmc_proc_hooked(void)
{
	return pmc_dirs_hooked;
}

#else

void __init pmc_proc_hook_init(void)
{
	pr_notice("no /proc/<pid>/pmc without CONFIG_DYNAMIC_FTRACE_WITH_REGS; all else works\n");
}

void pmc_proc_hook_exit(void)
{
}

bool pmc_proc_hooked(void)
{
	return false;
}

#endif
