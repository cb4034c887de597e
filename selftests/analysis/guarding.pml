/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a guarded task can see with rdpmc, although counters coast: no counter
 * may hold anything that it gained while another task ran. One CPU runs that
 * task, a task of another lease, and tasks whose switches the module does not
 * see. The names are those of kmod/count/cpu.c and kmod/task/switch.c.
 *
 * Each step has interrupts off. Variables named true_* are the checker's.
 */

#define WIDE 4			/* the counter of a CPU lease, or of perf */

#define GUARDED 0		/* in domain 1 */
#define OTHER 1			/* in none */
#define UNSEEN 2
#define DOMAIN(task) (task == GUARDED)

/* protocol.py reads these two lists, and chooses one of each for a run. */
mtype:machine = {
	x86
};
mtype:step = {
	nothing,
	guard,			/* pmc_switch_guard() */
	erasing,		/* in pmc_cpu_enter_domain() */
	coasting_stopped,	/* there too */
	running_stay_used,	/* and those that run on are erased next time */
	noting_use,		/* in pmc_cpu_start() */
	leaving_domain,		/* when a task without one comes */
	wide_load_leaves_domain,
	wide_keeps_domain_off,
	no_heir_in_domain	/* pmc_may_hand_over() */
};
mtype:machine machine;
mtype:step omitted;
#define WITH(step) (omitted != step)

/* Masks of counters, as in struct pmc_pmu. */
byte ctrl, idle_ctrl, used;
byte loaded;			/* those of the running task */
bool domain;
byte task = UNSEEN;
byte true_revealing;

inline start(counters)
{
	if
	:: (ctrl | counters) != ctrl && WITH(noting_use) -> used = used | counters
	:: else
	fi;
	ctrl = ctrl | counters
}

inline enter_domain()
{
	if
	:: DOMAIN(task) && used ->
		ctrl = (WITH(coasting_stopped) -> idle_ctrl | loaded : ctrl);
		true_revealing = true_revealing & ~(WITH(erasing) -> used : 0);
		used = (WITH(running_stay_used) -> ctrl : 0)
	:: else
	fi;
	if
	:: idle_ctrl && WITH(wide_keeps_domain_off) -> domain = false
	:: else -> domain = DOMAIN(task) || (domain && !WITH(leaving_domain))
	fi
}

/* Either lease may have either counter, or be stopped. */
inline load()
{
	if
	:: loaded = 0
	:: loaded = 1
	:: loaded = 2
	fi;
	start(loaded)
}

inline switch_in(next)
{
	task = next;
	if
	:: domain != DOMAIN(task) -> enter_domain()
	:: else
	fi;
	load()
}

proctype cpu()
{
	do
	:: atomic { task == UNSEEN -> switch_in(GUARDED) }
	:: atomic { task == UNSEEN -> switch_in(OTHER) }
	:: d_step {				/* a switch out */
		task != UNSEEN ->
		ctrl = (domain && WITH(guard) -> idle_ctrl : ctrl);
		loaded = 0;
		task = UNSEEN
	   }
	:: d_step {				/* an exit */
		task != UNSEEN -> ctrl = ctrl & ~loaded; loaded = 0; task = UNSEEN
	   }
	:: d_step {				/* pmc_hand_over() */
		task != UNSEEN && loaded && !WITH(no_heir_in_domain) -> task = 1 - task
	   }
	:: atomic {				/* a stop, a start or a new turn */
		task != UNSEEN -> ctrl = ctrl & ~loaded; load()
	   }
	:: d_step {				/* a CPU lease starts */
		!idle_ctrl ->
		idle_ctrl = WIDE;
		domain = domain && !WITH(wide_load_leaves_domain);
		start(WIDE)
	   }
	:: d_step { idle_ctrl -> ctrl = ctrl & ~WIDE; idle_ctrl = 0 }
	:: d_step { ctrl = idle_ctrl | loaded }	/* pmc_cpu_stop_coasting() */
	/* The task runs. */
	:: d_step { task != GUARDED -> true_revealing = true_revealing | ctrl }
	:: assert(task != GUARDED || !true_revealing)
	od
}

init
{
	atomic {
		c_code {
			now.machine = atoi(getenv("MACHINE"));
			now.omitted = atoi(getenv("OMITTED"));
		}
		run cpu()
	}
}
