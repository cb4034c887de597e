/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Short cuts for a thread that starts, stops or reads its own counters, which
 * programs do in their inner loops.  device.c inlines them into its ioctl
 * paths.  Each handles only the usual case, and otherwise returns false so that
 * the general code in lease/ does all the work.  See "Short cuts" in
 * docs/internals.md.
 */
#ifndef PMC_IFACE_OWN_H
#define PMC_IFACE_OWN_H

#include <linux/uaccess.h>

#include "base/clock.h"
#include "count/context.h"
#include "count/cpu.h"
#include "count/guest.h"
#include "count/load.h"
#include "count/meter.h"
#include "count/program.h"
#include "count/tamper.h"
#include "hw/hw.h"
#include "lease/lease.h"
#include "lease/record.h"
#include "task/cgroup.h"
#include "task/task.h"

/* Returns the context that @lease has for the task running on @cpu, or NULL. */
static __always_inline struct pmc_context *pmc_own_context(const struct pmc_cpu *cpu,
							   const struct pmc_lease *lease)
{
	return likely(cpu->task) ? pmc_context_among(&cpu->task->contexts, &lease->meter) : NULL;
}

/* Stops the lease, if this CPU remembers @ctx. */
static __always_inline bool pmc_own_stop(struct pmc_cpu *cpu, struct pmc_lease *lease,
					 struct pmc_context *ctx)
{
	const struct pmc_program *program = ctx->program;

	if (unlikely(!pmc_remembers(cpu, ctx) || pmc_guest_mode_active()))
		return false;
	ctx->generation = ~ctx->generation;
	pmc_pmu_set_ctrl(&cpu->pmu, program->counters, cpu->pmu.ctrl & ~program->counters);
	pmc_unload_fast(ctx, program, true);
	WRITE_ONCE(ctx->shown, NULL);
	WRITE_ONCE(lease->meter.running, NULL);
	return true;
}

/*
 * Starts the lease, if pmc_own_stop() stopped the selected set here, and nothing
 * has changed since.  Backs out if a counter has wrapped.
 */
static __always_inline bool pmc_own_start(struct pmc_cpu *cpu, struct pmc_lease *lease,
					  struct pmc_context *ctx)
{
	const struct pmc_program *program = ctx->last_shown, *set = lease->selected;

	if (unlikely(~ctx->generation != cpu->pmu.generation || program->set != set))
		return false;
	ctx->counts->sequence++;
	if (unlikely(!pmc_load_fast(ctx, program, true))) {
		pmc_show(ctx, NULL);
		return false;
	}
	ctx->generation = ~ctx->generation;
	ctx->faults_mark = pmc_faults(current) - ctx->row.faults;
	WRITE_ONCE(lease->meter.running, set);
	WRITE_ONCE(ctx->shown, program);
	cpu->pmu.used |= program->counters;
	pmc_pmu_set_ctrl(&cpu->pmu, program->counters, cpu->pmu.ctrl | program->counters);
	return true;
}

/**
 * pmc_own_run() - try the short cut for PMC_IOC_START or PMC_IOC_STOP
 * @lease: the file's lease
 * @run: true to start, false to stop
 *
 * It applies when current is the lease's only member.  Such a lease can gain
 * another only by a fork of current, so no other CPU has to hear of the change.
 *
 * Context: Process context, with interrupts on.  Only tries the lease's mutex.
 * Return: true if done; false if the caller must use pmc_lease_set_running().
 */
static __always_inline bool pmc_own_run(struct pmc_lease *lease, bool run)
{
	struct pmc_context *ctx;
	struct pmc_cpu *cpu;

	if (unlikely(READ_ONCE(lease->members.nr) != 1 || !mutex_trylock(&lease->mutex)))
		return false;
	cpu = pmc_cpu_enter_irq();
	ctx = pmc_own_context(cpu, lease);
	if (unlikely(!ctx || !(run ? pmc_own_start(cpu, lease, ctx) :
				     pmc_own_stop(cpu, lease, ctx))))
		goto other;
	pmc_cpu_leave_irq(cpu);
	mutex_unlock(&lease->mutex);
	return true;
other:
	pmc_cpu_leave_irq(cpu);
	mutex_unlock(&lease->mutex);
	return false;
}

/*
 * Whether the selectors and the global control still hold what we wrote.  This
 * is the test of pmc_cpu_audit(), cut down for a lease with pmc_meter.plain.
 */
static __always_inline bool pmc_own_intact(const struct pmc_cpu *cpu,
					   const struct pmc_program *program)
{
	const struct pmc_step *step;

	pmc_for_each_step(step, program) {
		/* The fixed counters come last, and share a register. */
		if (!step->select_msr) {
			if (unlikely(pmc_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) !=
				     cpu->pmu.fixed_ctrl))
				return false;
			break;
		}
		if (unlikely(pmc_rdmsr(step->select_msr) != step->select))
			return false;
	}
	return !pmc_hw.ctrl_msr || pmc_rdmsr(pmc_hw.ctrl_msr) == cpu->pmu.ctrl;
}

/*
 * Returns the row's time_enabled, which in a plain lease is each event's
 * time_running too.  It is rounded as pmc_context_tally() does, so that both
 * ways to read agree.
 */
static __always_inline u64 pmc_own_time(const struct pmc_context *ctx,
					const struct pmc_program *program)
{
	u64 ns = pmc_ticks_to_ns(ctx->ticks[program->index] + rdtsc() - ctx->tsc_mark);

	return unlikely(pmc_hw.nr_types > 1) ? ns + pmc_time_elsewhere(ctx) : ns;
}

/*
 * Writes the record to @to, and the out_ fields to @req, which pmc_own_asked()
 * has checked.  This is the module's only copy to user space with interrupts
 * off.  It cannot stall: page faults are disabled, so one just makes it return
 * false.
 */
static __always_inline bool pmc_own_put(const struct pmc_lease *lease,
					const struct pmc_context *ctx, u64 time,
					struct pmc_read_request __user *req,
					struct pmc_record __user *to)
{
	const struct pmc_slot *slot = ctx->counts->slots, *end = slot + lease->meter.nr_events;
	struct pmc_value __user *value = to->values;
	const struct task_struct *tsk = current;

	if (!user_access_begin(to, sizeof(*to) + PMC_NR_COUNTERS * sizeof(*value)))
		return false;
	do {
		u64 count = slot->offset + ((pmc_rdpmc(slot->index) - slot->start) & slot->mask);

		unsafe_put_user(count, &value->count, fault);
		unsafe_put_user(time, &value->time_running, fault);
		value++;
	} while (++slot != end);

	unsafe_put_user(time, &to->row.time_enabled, fault);
	unsafe_put_user(ctx->row.id, &to->row.id, fault);
	unsafe_put_user(pmc_meter_shared_status(&lease->meter) | ctx->row.status,
			&to->row.status, fault);
	unsafe_put_user(ctx->row.cpu, &to->row.cpu, fault);
	unsafe_put_user(ctx->row.pid, &to->row.pid, fault);
	unsafe_put_user(ctx->row.tid, &to->row.tid, fault);
	unsafe_put_user(pmc_cgroup_id(tsk), &to->row.cgroup, fault);
	unsafe_put_user(((const u64 *)tsk->comm)[0], (u64 __user *)to->row.comm, fault);
	unsafe_put_user(((const u64 *)tsk->comm)[1], (u64 __user *)to->row.comm + 1, fault);
	unsafe_put_user(ctx->row.switches, &to->row.switches, fault);
	unsafe_put_user(ctx->row.migrations, &to->row.migrations, fault);
	unsafe_put_user(pmc_faults(tsk) - ctx->faults_mark, &to->row.faults, fault);

	unsafe_put_user(1, &req->out_nr_records, fault);
	unsafe_put_user(READ_ONCE(lease->queue.nr_lost), &req->out_lost, fault);
	user_access_end();
	return true;
fault:
	user_access_end();
	return false;
}

/* Compares @field and the u32 after it in one load.  User access must be open. */
static __always_inline bool pmc_own_field_is(u32 __user *field, u32 first, u32 second)
{
	u64 both;

	unsafe_get_user(both, (u64 __user *)field, fault);
	return both == ((u64)second << 32 | first);
fault:
	return false;
}

/*
 * Whether @req asks for the calling thread's record, in this release's layout,
 * without spreads, and with a buffer of at least @size bytes.  If so, @to gets
 * the buffer's address.
 */
static __always_inline bool pmc_own_asked(struct pmc_read_request __user *req, u32 size, u64 *to)
{
	u32 room;

	if (!user_access_begin(req, sizeof(*req)))
		return false;
	if (unlikely(!pmc_own_field_is(&req->size, sizeof(*req), PMC_READ_THREAD) ||
		     !pmc_own_field_is(&req->row_size, sizeof(struct pmc_row),
				       sizeof(struct pmc_value)) ||
		     !pmc_own_field_is(&req->spread_size, 0, 0)))
		goto other;
	unsafe_get_user(*to, &req->buffer, other);
	unsafe_get_user(room, &req->buffer_size, other);
	user_access_end();
	return room >= size;
other:
	user_access_end();
	return false;
}

/**
 * pmc_own_read() - try the short cut for PMC_IOC_READ of the caller's own row
 * @lease: the file's lease
 * @req: the request, in user space
 *
 * The counts go from the counters straight to the user's buffer.  The lease
 * must be plain and loaded for current, with no sign of a foreign write.
 *
 * Context: Process context, with interrupts on.  May fault on @req.  Takes no
 * lock.
 * Return: true if done; false if the caller must use pmc_lease_read(), which
 * overwrites whatever has been written here.
 */
static __always_inline bool pmc_own_read(struct pmc_lease *lease,
					 struct pmc_read_request __user *req)
{
	const struct pmc_context *ctx;
	struct pmc_cpu *cpu;
	u64 to;

	if (unlikely(!pmc_own_asked(req, pmc_record_size(lease), &to)))
		return false;

	pagefault_disable();
	cpu = pmc_cpu_enter_irq();
	ctx = pmc_own_context(cpu, lease);
	if (unlikely(!ctx || !ctx->program || !lease->meter.plain || pmc_tamper_pending() ||
		     !pmc_own_intact(cpu, ctx->program) ||
		     !pmc_own_put(lease, ctx, pmc_own_time(ctx, ctx->program), req,
				  u64_to_user_ptr(to))))
		goto other;
	pmc_cpu_leave_irq(cpu);
	pagefault_enable();
	return true;
other:
	pmc_cpu_leave_irq(cpu);
	pagefault_enable();
	return false;
}

#endif /* PMC_IFACE_OWN_H */
