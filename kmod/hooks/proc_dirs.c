// SPDX-License-Identifier: GPL-2.0
/*
 * Making "pmc" appear in every task's /proc directory.
 *
 * Those directories come from fixed tables, so ftrace diverts two calls.  A
 * lookup of our name goes to the root directory's lookup, which finds the
 * ordinary entry /proc/pmc: procfs builds the inode, and nothing points into
 * this module.  A listing goes through a wrapper that appends the name.
 */
#include <linux/proc_fs.h>

#include "hooks/ftrace.h"
#include "hooks/proc_dirs.h"

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_REGS

/* Past every position that procfs uses in such a directory. */
#define PMC_POS_END	0x10000

static bool pmc_hooked;
static atomic_t pmc_nr_listing;		/* calls inside pmc_readdir() */

struct pmc_listing {
	struct dir_context ctx;
	struct dir_context *real;
	bool full;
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

static int pmc_readdir(struct file *file, struct dir_context *ctx)
{
	struct pmc_listing listing = { .ctx = *ctx, .real = ctx };
	struct inode *dir = file_inode(file);
	int err;

	listing.ctx.actor = pmc_filldir;
	err = file->f_op->iterate_shared(file, &listing.ctx);
	ctx->pos = listing.ctx.pos;

	/* Like procfs, we list inode 1 for want of looking the file up. */
	if (!err && !listing.full && ctx->pos < PMC_POS_END &&
	    proc_sb_info(dir->i_sb)->pidonly != PROC_PIDONLY_ON &&
	    dir_emit(ctx, PMC_PROC_NAME, strlen(PMC_PROC_NAME), 1, DT_REG))
		ctx->pos = PMC_POS_END;

	atomic_dec(&pmc_nr_listing);
	return err;
}

/* (file, ctx) */
static void notrace pmc_divert_readdir(unsigned long ip, unsigned long parent_ip,
				       struct ftrace_ops *ops,
				       struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);

	/* The wrapper's own call. */
	if (((struct dir_context *)regs->si)->actor == pmc_filldir)
		return;
	atomic_inc(&pmc_nr_listing);
	regs->ip = (unsigned long)pmc_readdir;
}

/* (dir, dentry, flags) */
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

/* Takes out the first @nr. */
static void pmc_proc_unhook(unsigned int nr)
{
	while (nr--)
		pmc_hook_unregister(&pmc_proc_hooks[nr]);
	pmc_hook_drain(&pmc_nr_listing);
}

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
	pmc_hooked = true;
}

void pmc_proc_hook_exit(void)
{
	if (pmc_hooked)
		pmc_proc_unhook(ARRAY_SIZE(pmc_proc_hooks));
}

bool pmc_proc_hooked(void)
{
	return pmc_hooked;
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
