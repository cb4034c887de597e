/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One counter of one CPU, under switches, updates, late NMIs and a thread that
 * reads it with rdpmc. The names are those of kmod/ and libpmcdev/handle/read.S.
 * docs/analysis.md says what is left out.
 *
 * A step is one access to memory or a register. Between any two, an event can
 * be counted and an NMI can land. Variables named true_* are the checker's.
 */

#define RANGE 4
#define HALF (RANGE / 2)
#define DIFFERENCE(a, b) (((a) + RANGE - (b)) % RANGE)

/*
 * Two tasks that use the same counter, by one lease or two. The first reads it.
 * Otherwise the CPU runs a task that nobody measures, and the counter may coast.
 */
#define READER 0
#define RIVAL 1
#define NOBODY 2

/* protocol.py reads these two lists, and chooses one of each for a run. */
mtype:machine = {
	intel,			/* an NMI masks LVTPC */
	amd
};
mtype:step = {
	nothing,
	busy_flag,		/* an NMI leaves its work to pmc_cpu_leave() */
	deferred_work,		/* which does it */
	busy_cleared_first,	/* and looks at the flag only afterwards */
	deferred_again,		/* as pmc_overflow_deferred() does in turn */
	unmask,			/* intel: of LVTPC */
	second_look,		/* intel: for a wrap while it was masked */
	restart_stop,		/* the counter stands while it is armed again */
	restart_credit,
	restart_start,
	restart_sequence,
	load_arming,		/* of a counter that is found wrapped */
	load_start,
	load_running,		/* a counter that was not left coasting is started */
	show_sequence,		/* as a stopped lease's mask comes back */
	unload_credit,
	unload_sequence,	/* which also serves for the next load */
	hand_over_credit,
	hand_over_start,
	hand_over_sequence,
	fold_start,
	fold_sequence,
	hide			/* a stopped lease's mask is 0 */
};
mtype:machine machine;
mtype:step omitted;
#define WITH(step) (omitted != step)

/* The hardware. */
byte counter = HALF;
bool counting;			/* by the global control, or by its selector */
bool neighbour_wrapped;		/* another counter, of which that is all */
bool lvt_masked;
bool nmi_on_way, nmi_latched;
bool in_kernel, in_nmi;

/* struct pmc_cpu */
bool busy, deferred;
bool ctrl;			/* the counter's bit in pmu.ctrl */
byte cpu_task = NOBODY;

/* The contexts. Only one is loaded at a time, and only one is read in place. */
byte loaded = NOBODY;		/* ctx->program */
byte start[2];
bool mask[2];
bool running = true;		/* the reader's lease */
#define WANTED (cpu_task == RIVAL || (cpu_task == READER && running))

/* pmc_read(): what it has loaded so far, and its register. */
mtype:progress = { has_sequence, has_counter, has_start, has_mask };
mtype:progress reader_at = has_sequence;
byte reader_gain;

/*
 * Counts have no bound, so a slot's offset is kept as how far it is behind the
 * truth. Events are a task's from the load's rdpmc to the unload's.
 */
byte true_owner = NOBODY;
short true_behind[2];
short true_at_rdpmc;		/* the reader's count then, less the offset now */

/* A test of what no other step changes is no step of its own. */
#define ONLY_IF(condition, action) d_step { if :: condition -> action :: else fi }

#define GAIN(ctx, raw) (mask[ctx] -> DIFFERENCE(raw, start[ctx]) : 0)

inline credit(ctx)		/* pmc_slot_fold() */
{
	true_behind[ctx] = true_behind[ctx] - GAIN(ctx, raw);
	if
	:: ctx == READER && reader_at != has_sequence && true_at_rdpmc > -RANGE ->
		true_at_rdpmc = true_at_rdpmc - GAIN(ctx, raw)
	:: else
	fi;
	assert(true_behind[ctx] >= 0)	/* or an event was counted twice */
}

inline read_anew()
{
	reader_at = has_sequence;
	reader_gain = 0;
	true_at_rdpmc = 0
}

/* The reader will throw away what it has, so it may as well do that now. */
#define NEXT_SEQUENCE(ctx, step) ONLY_IF(ctx == READER && WITH(step), read_anew())

inline set_running(on)		/* pmc_pmu_enable() */
{
	ctrl = on;
	counting = on
}

#define IS_OWNED (loaded != NOBODY && loaded == cpu_task)

inline restart()		/* pmc_cpu_restart() */
{
	ONLY_IF(ctrl && WITH(restart_stop), counting = false);
	raw = counter;
	atomic {
		ONLY_IF(IS_OWNED && WITH(restart_credit), credit(loaded));
		/* A period of sampling may end anywhere in the upper half. */
		if
		:: raw = HALF
		:: raw = RANGE - 1
		fi
	}
	ONLY_IF(IS_OWNED && WITH(restart_start), start[loaded] = raw);
	NEXT_SEQUENCE(loaded, restart_sequence);
	d_step { counter = raw; raw = 0 }
	/* One that was coasting stays stopped. */
	d_step { ctrl = ctrl && IS_OWNED; counting = ctrl }
}

inline look()			/* pmc_pmu_wrapped() */
{
	wrapped = counter < HALF;
	other = neighbour_wrapped
}

inline service()		/* pmc_overflow_service() */
{
	do
	:: d_step { wrapped -> wrapped = false }
	   restart()
	:: d_step { !wrapped && other -> neighbour_wrapped = false; other = false }
	:: !wrapped && !other && machine != intel -> break
	:: d_step {
		!wrapped && !other && machine == intel ->
		lvt_masked = lvt_masked && !WITH(unmask)
	   }
	   look();
	   if
	   :: (wrapped || other) && WITH(second_look)
	   :: d_step {
		!((wrapped || other) && WITH(second_look)) ->
		wrapped = false;
		other = false
	      }
	      break
	   fi
	od;
	skip			/* a break may not lead into a d_step */
}

inline leave()			/* pmc_cpu_leave(), pmc_overflow_deferred() */
{
	d_step { again = deferred && !WITH(busy_cleared_first); busy = !WITH(busy_cleared_first) }
	d_step { again = (busy -> again : deferred) && WITH(deferred_work); busy = false }
	do
	:: d_step { again -> again = false; busy = true }
	   deferred = false;
	   look();
	   service();
	   busy = false;
	   again = deferred && WITH(deferred_again)
	:: !again -> break
	od;
	skip
}

inline take_start()
{
	d_step {
		raw = counter;
		true_owner = (raw >= HALF || !WITH(load_arming) -> cpu_task : NOBODY)
	}
	ONLY_IF(WITH(load_start), start[cpu_task] = raw)
}

/* pmc_load_fast(); or pmc_load(), as when that finds a wrap. Then pmc_cpu_start(). */
inline load()
{
	if
	:: d_step { ctrl -> set_running(false) }	/* pmc_cpu_program() */
	:: skip
	fi;
	if
	:: !mask[cpu_task] ->				/* pmc_show() */
		NEXT_SEQUENCE(cpu_task, show_sequence);
		mask[cpu_task] = true
	:: else
	fi;
	take_start();
	if
	:: true_owner == NOBODY ->
		restart();
		d_step { raw = counter; true_owner = cpu_task }
		start[cpu_task] = raw
	:: else
	fi;
	d_step { loaded = cpu_task; raw = 0 }
	ONLY_IF(!ctrl && WITH(load_running), set_running(true))
}

inline unload()			/* pmc_unload_fast(), or pmc_unload() */
{
	if
	:: leaving		/* the counter coasts */
	:: d_step { set_running(false) }
	fi;
	d_step { raw = counter; true_owner = NOBODY }
	d_step { ONLY_IF(WITH(unload_credit), credit(cpu_task)); raw = 0 }
	NEXT_SEQUENCE(cpu_task, unload_sequence);
	d_step {
		loaded = NOBODY;
		/* Whoever sees it unloaded sees every event. */
		assert(true_behind[cpu_task] == 0)
	}
}

/* The other task of the same lease, if it shows the same program. */
#define HEIR (1 - loaded)
#define HAS_HEIR (loaded == READER || (loaded == RIVAL && running && mask[READER]))

inline hand_over()		/* pmc_hand_over(), which does not look for a wrap */
{
	d_step { mask[RIVAL] = true; raw = counter; true_owner = HEIR }
	ONLY_IF(WITH(hand_over_start), start[HEIR] = raw);
	d_step { ONLY_IF(WITH(hand_over_credit), credit(loaded)); raw = 0 }
	NEXT_SEQUENCE(loaded, hand_over_sequence);
	d_step {
		assert(true_behind[loaded] == 0);
		start[loaded] = 0;
		loaded = HEIR;
		mask[RIVAL] = loaded == RIVAL
	}
	cpu_task = loaded
}

/* A read by ioctl: pmc_own_put() stops after the sum, and pmc_fold() goes on. */
inline fold()
{
	d_step { raw = counter; true_due = true_behind[cpu_task] }
	d_step { assert(GAIN(cpu_task, raw) == true_due); true_due = 0 }
	if
	:: raw = 0
	:: d_step { credit(cpu_task) }
	   d_step { ONLY_IF(WITH(fold_start), start[cpu_task] = raw); raw = 0 }
	   NEXT_SEQUENCE(cpu_task, fold_sequence)
	fi
}

inline switch_in()
{
	atomic {
		cpu_task == NOBODY ->
		if
		:: cpu_task = READER
		:: cpu_task = READER; running = !running
		:: cpu_task = RIVAL
		fi
	}
	if
	:: restart()		/* pmc_cpu_enter_domain() */
	:: skip
	fi
}

/* All that runs with interrupts off. */
proctype kernel() provided (!in_nmi && !nmi_latched)
{
	bool wrapped, other, again, leaving;
	byte raw;
	short true_due;

	do
	:: d_step { in_kernel = true; busy = true }
	   if
	   :: switch_in()
	   :: d_step { cpu_task != NOBODY -> leaving = true }	/* switch out */
	   :: d_step { cpu_task == READER -> running = !running }
	   :: loaded != NOBODY -> fold()
	   :: HAS_HEIR -> hand_over()
	   :: d_step { loaded == NOBODY && ctrl -> set_running(false) }	/* pmc_cpu_stop_coasting() */
	   fi;
	   if
	   :: loaded != NOBODY && (leaving || !WANTED) -> unload()
	   :: loaded == NOBODY && !leaving && WANTED -> load()
	   :: else
	   fi;
	   ONLY_IF(!WANTED && WITH(hide), mask[READER] = false);
	   /* Until its next load, a task's start is of no account. */
	   ONLY_IF(leaving, start[cpu_task] = 0; mask[RIVAL] = false; cpu_task = NOBODY; leaving = false);
	   leave();
	   d_step {
		in_kernel = false;
		/* A task's own instructions are counted just when they should be. */
		assert(true_owner == (WANTED -> cpu_task : NOBODY));
		assert(true_owner == NOBODY || counting)
	   }
	od
}

/* pmc_overflow_nmi(). Whether it claims an NMI without a wrap is left open. */
#define MAY_DECLINE (!wrapped && !other && !lvt_masked)

proctype nmi()
{
	bool wrapped, other;
	byte raw;

	do
	/* These change no register, so nothing can tell how long they take. */
	:: d_step { nmi_latched && busy && WITH(busy_flag) -> nmi_latched = false; deferred = true }
	:: d_step { nmi_latched && counter >= HALF && !neighbour_wrapped && !lvt_masked -> nmi_latched = false }
	:: d_step { nmi_latched && !(busy && WITH(busy_flag)) -> nmi_latched = false; in_nmi = true }
	   look();
	   if
	   :: MAY_DECLINE
	   :: service()
	   fi;
	   d_step {
		in_nmi = false;
		assert(in_kernel || true_owner == NOBODY || counting)
	   }
	od
}

/* pmc_read(): what it returns is the count at its rdpmc, exactly. */
proctype reader() provided (cpu_task == READER && !in_kernel && !in_nmi && !nmi_latched)
{
	do
	:: d_step {
		reader_at == has_sequence ->
		reader_gain = counter;
		true_at_rdpmc = true_behind[READER];
		reader_at = has_counter
	   }
	:: d_step {
		reader_at == has_counter ->
		reader_gain = DIFFERENCE(reader_gain, start[READER]);
		reader_at = has_start
	   }
	:: d_step {
		reader_at == has_start ->
		reader_gain = (mask[READER] -> reader_gain : 0);
		reader_at = has_mask
	   }
	:: d_step {
		/* It adds the offset, and finds the sequence unchanged. */
		reader_at == has_mask ->
		assert(reader_gain == true_at_rdpmc);
		read_anew()
	   }
	od
}

inline raise()
{
	nmi_on_way = nmi_on_way || !lvt_masked
}

/*
 * The one assumption: a wrap's NMI and the kernel's work on it, or a switch,
 * do not take another half of the counter's range.
 */
#define OVERDUE (counter == HALF - 1 && (nmi_on_way || nmi_latched || in_nmi || in_kernel))

proctype hardware()
{
	do
	:: d_step {
		counting && !OVERDUE ->
		counter = (counter + 1) % RANGE;
		if
		:: counter == 0 -> raise()
		:: else
		fi;
		if
		:: true_owner != NOBODY ->
			true_behind[true_owner]++;
			/* Or no difference could tell any more. */
			assert(true_behind[true_owner] < 2 * RANGE)
		:: else
		fi
	   }
	:: d_step { !neighbour_wrapped -> neighbour_wrapped = true; raise() }
	:: d_step {
		nmi_on_way ->
		nmi_on_way = false;
		nmi_latched = nmi_latched || !lvt_masked;
		lvt_masked = machine == intel
	   }
	:: d_step { !nmi_latched && !in_nmi -> nmi_latched = true }	/* a stranger's */
	/* perf zeroes counters that it takes to be idle. No NMI follows. */
	:: d_step { cpu_task == NOBODY && !in_kernel && !in_nmi -> counter = 0 }
	od
}

init
{
	atomic {
		c_code {
			now.machine = atoi(getenv("MACHINE"));
			now.omitted = atoi(getenv("OMITTED"));
		}
		run hardware();
		run kernel();
		run nmi();
		run reader()
	}
}
