/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lease's mask of recent CPUs. One CPU starts and stops the lease, while
 * its task moves between two others. When a start or a stop returns, it has
 * taken effect. The changer's stores wait in a buffer, as they do on x86.
 */

#define CPUS 2
#define NOWHERE CPUS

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
	forgetting,		/* of the program, by an update that clears the bit */
	waiting			/* for the other CPU's answer */
};
mtype:machine machine;
mtype:step omitted;
#define WITH(step) (omitted != step)

bool running;			/* meter->running, as others see it */
bool stored;			/* and as the changer does */
bool recent[CPUS], called[CPUS];
bool remembered[CPUS];		/* cpu->programmed */
bool changing;

byte task_cpu = NOWHERE;
bool counting;

proctype store_buffer()
{
	do
	:: d_step { running != stored -> running = stored }
	od
}

proctype changer()		/* pmc_lease_run() */
{
	byte id;

	do
	:: atomic { changing = true; stored = !stored }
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
	atomic { counting = set; remembered[id] = remembered[id] || set }
}

/* Each branch runs with interrupts off. */
proctype cpu(byte id)
{
	bool set;

	do
	:: atomic { task_cpu == NOWHERE -> task_cpu = id }
	   if
	   :: remembered[id] && running -> counting = true	/* pmc_switch_in_again() */
	   :: wanted()
	   fi
	:: atomic { task_cpu == id -> counting = false; task_cpu = NOWHERE }
	:: called[id] ->	/* pmc_update() */
	   if
	   :: task_cpu == id -> wanted(); recent[id] = WITH(bit_kept)
	   :: else -> recent[id] = false; remembered[id] = remembered[id] && !WITH(forgetting)
	   fi;
	   called[id] = false
	:: assert(changing || task_cpu != id || counting == stored)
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
