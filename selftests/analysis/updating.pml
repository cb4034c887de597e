/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lease's mask of recent CPUs, and the generation by which a CPU remembers a
 * context. One CPU starts, stops and reads the lease, while its two tasks move
 * between two others and hand them to each other. When a start or a stop
 * returns, it has taken effect. The changer's stores wait in a buffer, as they
 * do on x86.
 */

#define CPUS 2
#define NOWHERE CPUS
#define TASKS 2
#define NOBODY TASKS

/* protocol.py reads these two lists, and chooses one of each for a run. */
mtype:machine = {
	x86
};
mtype:step = {
	nothing,
	barrier,		/* in pmc_meter_update() */
	arrival,		/* pmc_arrive() sets the bit */
	bit_first,		/* before pmc_wanted() reads meter->running */
	bit_kept,		/* by an update that finds the context there */
	forgetting_absent,	/* a new generation, as an update clears the bit */
	forgetting_changed,	/* and at each start or stop */
	heir_has_it_running,	/* only what is loaded is handed over */
	waiting			/* for the other CPU's answer */
};
mtype:machine machine;
mtype:step omitted;
#define WITH(step) (omitted != step)

bool running;			/* meter->running, as others see it */
bool stored;			/* and as the changer does */
bool recent[CPUS], called[CPUS];
bool changing;

byte task_cpu[TASKS] = NOWHERE;
bool shown[TASKS];		/* ctx->shown: a task counts if it runs with this */
byte remembered_by[TASKS] = NOWHERE;	/* the CPU that has ctx->generation */

proctype store_buffer()
{
	do
	:: d_step { running != stored -> running = stored }
	od
}

proctype changer()		/* pmc_lease_run(), or pmc_meter_collect() */
{
	byte id;

	do
	:: if
	   :: atomic { changing = true; stored = !stored }
	   :: skip
	   fi;
	   running == stored || !WITH(barrier);
	   for (id : 0 .. CPUS - 1) {
		if
		/* Queueing the call is a barrier. */
		:: recent[id] -> running == stored; called[id] = true
		:: else
		fi
	   }
	   !(called[0] || called[1]) || !WITH(waiting);
	   /* So is releasing the mutex. */
	   atomic { running == stored -> changing = false }
	od
}

inline wanted()			/* pmc_wanted() */
{
	if
	:: !WITH(bit_first) -> set = running
	:: else
	fi;
	if
	:: !recent[id] && WITH(arrival) -> recent[id] = true
	:: else
	fi;
	if
	:: WITH(bit_first) -> set = running
	:: else
	fi;
	/* pmc_show() and pmc_remember() */
	d_step { shown[task] = set; remembered_by[task] = (set -> id : NOWHERE); set = false }
}

inline forget()			/* pmc_pmu_next_generation() */
{
	d_step {
		remembered_by[0] = (remembered_by[0] == id -> NOWHERE : remembered_by[0]);
		remembered_by[1] = (remembered_by[1] == id -> NOWHERE : remembered_by[1])
	}
}

#define HEIR (1 - task)

/* Each branch runs with interrupts off. */
proctype cpu(byte id)
{
	byte task = NOBODY;
	bool set;

	do
	:: atomic {
		task == NOBODY && (task_cpu[0] == NOWHERE || task_cpu[1] == NOWHERE) ->
		if
		:: task_cpu[0] == NOWHERE -> task = 0
		:: task_cpu[1] == NOWHERE -> task = 1
		fi;
		task_cpu[task] = id
	   }
	   if
	   :: remembered_by[task] == id -> shown[task] = true	/* pmc_switch_in_fast() */
	   :: wanted()
	   fi
	:: d_step {					/* a switch out */
		task != NOBODY ->
		remembered_by[task] = (shown[task] -> id : NOWHERE);
		task_cpu[task] = NOWHERE;
		task = NOBODY
	   }
	:: d_step {					/* pmc_hand_over() */
		task != NOBODY && task_cpu[HEIR] == NOWHERE && shown[HEIR] &&
		(shown[task] || !WITH(heir_has_it_running)) ->
		remembered_by[task] = (shown[task] -> id : NOWHERE);
		task_cpu[task] = NOWHERE;
		task = HEIR;
		task_cpu[task] = id;
		remembered_by[task] = id
	   }
	:: called[id] ->				/* pmc_update() */
	   if
	   :: task != NOBODY && changing && WITH(forgetting_changed) -> forget()
	   :: task == NOBODY && (changing || WITH(forgetting_absent)) -> forget()
	   :: else
	   fi;
	   if
	   :: task != NOBODY -> wanted(); recent[id] = WITH(bit_kept)
	   :: else -> recent[id] = false
	   fi;
	   called[id] = false
	:: assert(changing || task == NOBODY || shown[task] == stored)
	od
}

init
{
	atomic {
		c_code {
			now.machine = atoi(getenv("MACHINE"));
			now.omitted = atoi(getenv("OMITTED"));
		}
		run store_buffer();
		run changer();
		run cpu(0);
		run cpu(1)
	}
}
