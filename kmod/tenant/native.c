// SPDX-License-Identifier: GPL-2.0
/*
 * Learning, at load, all that we need of the kernel's own driver in order to
 * stand in for it.  If any of it is missing or unexpected, we never do.
 *
 * The driver exports nothing.  But a disabled event shows its struct pmu, and the
 * selector that the driver would program.  So we open one for each of perf's
 * generic events, and need no table of them.
 */
#include <linux/cpu.h>
#include <linux/nospec.h>

#include "count/cpu.h"
#include "hooks/symbols.h"
#include "hw/hw.h"
#include "tenant/native.h"

/* What the driver makes of one generic or cache event. */
struct pmc_native_event {
	u64 config;
	u64 side;
	int err;	/* its refusal, or 0 */
};

/* The hardware events come first, then the cache events: see pmc_native_index(). */
#define PMC_NR_NATIVE_EVENTS	(PERF_COUNT_HW_MAX + PERF_COUNT_HW_CACHE_MAX *	\
				 PERF_COUNT_HW_CACHE_OP_MAX * PERF_COUNT_HW_CACHE_RESULT_MAX)

static struct pmc_native_event
pmc_native_events[PMC_MAX_CORE_TYPES][PMC_NR_NATIVE_EVENTS] __ro_after_init;

/*
 * The events that AMD's driver passes on to IBS if they are to be precise: cycles,
 * under two names, and retired operations.  IBS needs none of our counters.
 */
static struct pmc_forward {
	u32 type, new_type;	/* the latter is 0 unless this kernel passes it on */
	u64 config, new_config;
} pmc_forwards[] __ro_after_init = {
	{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
	{ .type = PERF_TYPE_RAW, .config = 0x76 },
	{ .type = PERF_TYPE_RAW, .config = 0xc1 },
};

struct pmu *pmc_native_pmus[PMC_MAX_CORE_TYPES] __ro_after_init;
struct pmu pmc_native_methods __ro_after_init;
static void *pmc_watchdog_handler __ro_after_init;

DEFINE_STATIC_CALL_NULL(pmc_perf_event_overflow, perf_event_overflow);
DEFINE_STATIC_CALL_NULL(pmc_perf_sample_event_took, perf_sample_event_took);
DEFINE_STATIC_CALL_NULL(pmc_perf_clear_dirty_counters, perf_clear_dirty_counters);

/* Returns an event's index in pmc_native_events, or -EINVAL if perf defines none such. */
static int pmc_native_index(u32 type, u64 config)
{
	u8 cache = config, op = config >> 8, result = config >> 16;

	if (type == PERF_TYPE_HARDWARE)
		return config < PERF_COUNT_HW_MAX ? config : -EINVAL;
	if (cache >= PERF_COUNT_HW_CACHE_MAX || op >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return -EINVAL;
	return PERF_COUNT_HW_MAX + result +
	       (cache * PERF_COUNT_HW_CACHE_OP_MAX + op) * PERF_COUNT_HW_CACHE_RESULT_MAX;
}

/**
 * pmc_native_encode() - encode a generic event as the kernel's driver does
 * @t: the type of core
 * @type: PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE
 * @config: which event of that type
 * @enc: gets the config, which may be a code for a fixed counter, and the side
 *
 * Context: Any.
 * Return: 0, or the error with which the driver refuses the event.
 */
int pmc_native_encode(unsigned int t, u32 type, u64 config, struct pmc_encoding *enc)
{
	const struct pmc_native_event *event;
	int index = pmc_native_index(type, config);

	if (index < 0)
		return index;
	event = &pmc_native_events[t][array_index_nospec(index, PMC_NR_NATIVE_EVENTS)];
	enc->config = event->config;
	enc->side = event->side;
	return event->err;
}

/**
 * pmc_native_forward() - turn a precise event into IBS's, as the kernel's driver does
 * @attr: the event's attributes, which are rewritten
 *
 * Context: Any.
 * Return: true if so.  -ENOENT from event_init then makes perf offer it to IBS.
 */
bool pmc_native_forward(struct perf_event_attr *attr)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pmc_forwards) && attr->precise_ip <= 2; i++) {
		const struct pmc_forward *forward = &pmc_forwards[i];

		if (forward->new_type && forward->type == attr->type &&
		    forward->config == attr->config) {
			attr->type = forward->new_type;
			attr->config = forward->new_config;
			return true;
		}
	}
	return false;
}

/* Whether @event is the NMI watchdog's, of which there is one for each CPU. */
bool pmc_native_is_watchdog(const struct perf_event *event)
{
	return (void *)event->overflow_handler == pmc_watchdog_handler && event->cpu >= 0;
}

static struct perf_event * __init pmc_native_open(int id, u32 type, u64 config, bool precise)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.disabled = 1,
		.precise_ip = precise,
		.sample_period = precise ? SZ_64K : 0,
		/* KVM's mediated PMU forbids any other event, but IBS has no such filter. */
		.exclude_guest = !precise,
	};

	return perf_event_create_kernel_counter(&attr, id, NULL, NULL, NULL);
}

/* Learns one generic event of core type @t, from CPU @id. */
static int __init pmc_native_learn(unsigned int t, int id, u32 type, u64 config)
{
	struct pmc_native_event *learnt = &pmc_native_events[t][pmc_native_index(type, config)];
	struct perf_event *event = pmc_native_open(id, type, config, false);
	int err = PTR_ERR_OR_ZERO(event);

	/* These are the driver's ways to say that the CPU lacks the event. */
	if (err == -ENOENT || err == -EINVAL || err == -ENXIO) {
		learnt->err = err;
		return 0;
	}
	if (err)
		return err;

	learnt->config = event->hw.config & pmc_hw.types[t].config_mask;
	learnt->side = event->hw.extra_reg.config;
	err = event->pmu == pmc_native_pmus[t] ? 0 : -EPROTO;
	perf_event_release_kernel(event);
	return err;
}

static int __init pmc_native_learn_events(unsigned int t, int id)
{
	unsigned int i, op, result;
	int err = 0;

	for (i = 0; i < PERF_COUNT_HW_MAX && !err; i++)
		err = pmc_native_learn(t, id, PERF_TYPE_HARDWARE, i);
	for (i = 0; i < PERF_COUNT_HW_CACHE_MAX; i++)
		for (op = 0; op < PERF_COUNT_HW_CACHE_OP_MAX; op++)
			for (result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX && !err; result++)
				err = pmc_native_learn(t, id, PERF_TYPE_HW_CACHE,
						       i | op << 8 | result << 16);
	return err;
}

static void __init pmc_native_learn_forwards(int id, const struct pmu *pmu)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pmc_forwards) && boot_cpu_has(X86_FEATURE_IBS); i++) {
		struct pmc_forward *forward = &pmc_forwards[i];
		struct perf_event *event = pmc_native_open(id, forward->type, forward->config, true);

		if (IS_ERR(event))
			continue;
		if (event->pmu != pmu && event->attr.type == event->pmu->type) {
			forward->new_type = event->attr.type;
			forward->new_config = event->attr.config;
		}
		perf_event_release_kernel(event);
	}
}

/* Saves the methods of @pmu.  Returns false if any is not the kernel's own. */
static bool __init pmc_native_learn_methods(const struct pmu *pmu)
{
	bool native = true;

#define PMC_LEARN(name)							\
	(pmc_native_methods.name = pmu->name,				\
	 native &= pmc_symbol_begins(pmu->name, "x86_pmu_"))
	PMC_FOR_EACH_METHOD(PMC_LEARN);
	PMC_LEARN(event_init);
#undef PMC_LEARN
	return native;
}

static int __init pmc_native_learn_type(unsigned int t)
{
	struct perf_event *first;
	int id, err;

	for_each_online_cpu(id)
		if (per_cpu(pmc_cpus, id).pmu.type == t)
			break;
	if (id >= nr_cpu_ids)
		return -ENODEV;

	/* While this one is open, the driver does not set up its buffers for each. */
	first = pmc_native_open(id, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false);
	if (IS_ERR(first))
		return PTR_ERR(first);
	pmc_native_pmus[t] = first->pmu;
	err = pmc_native_learn_methods(first->pmu) ? pmc_native_learn_events(t, id) : -EPROTO;
	if (!err)
		pmc_native_learn_forwards(id, first->pmu);
	perf_event_release_kernel(first);
	return err;
}

/* Returns the function, or clears *@found and logs that if it was still set. */
static void * __init pmc_native_function(const char *name, bool *found)
{
	void *function = *found ? pmc_symbol_find(name) : NULL;

	if (*found && !function)
		pr_notice("perf will not work beside leases: no kprobe finds %s()\n", name);
	*found = function;
	return function;
}

#define pmc_native_bind(name, found)					\
	do {								\
		typeof(&name) __function = pmc_native_function(#name, found); \
									\
		if (__function)						\
			static_call_update(pmc_##name, __function);	\
	} while (0)

/**
 * pmc_native_init() - learn all that we need of the kernel's driver
 *
 * Context: Module load, with a PMU, and once the CPUs have been identified.
 * Return: 0; -ENOMEM; or another error if we cannot serve perf, which is logged.
 */
int __init pmc_native_init(void)
{
	bool found = true;
	unsigned int t;
	int err = 0;

	pmc_native_bind(perf_event_overflow, &found);
	pmc_native_bind(perf_sample_event_took, &found);
	if (PMC_PERF_ZEROES_COUNTERS)
		pmc_native_bind(perf_clear_dirty_counters, &found);
	if (IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_PERF))
		pmc_watchdog_handler = pmc_native_function("watchdog_overflow_callback", &found);
	if (!found)
		return -EOPNOTSUPP;

	cpus_read_lock();
	for (t = 0; t < pmc_hw.nr_types && !err; t++)
		err = pmc_native_learn_type(t);
	cpus_read_unlock();
	if (err && err != -ENOMEM)
		pr_notice("perf will not work beside leases: its driver for this PMU is missing or unfamiliar (%d)\n",
			  err);
	return err;
}
