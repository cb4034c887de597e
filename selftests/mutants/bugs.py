# SPDX-License-Identifier: GPL-2.0
"""Mistakes that a maintainer could make in kmod/, which a test must notice."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    name: str
    file: str
    right: str          # occurs once in the file
    wrong: str
    programs: str       # the tests to try, in order
    cpu: str = "skylake"
    kernel: str = "6.12"


BUGS = [
    # Overflow
    Bug("lvtpc-stays-masked", "count/overflow.c",
        "\t\tpmc_pmu_unmask_nmi();\n", "", "overflow count"),
    Bug("wrap-not-credited", "count/cpu.c",
        "\t\tpmc_slot_fold(slot, raw);\n", "", "overflow", "zen2"),
    Bug("wrap-not-announced-to-the-page", "count/cpu.c",
        "\t\tctx->counts->sequence++;\n", "", "overflow"),
    Bug("deferred-nmi-forgotten", "count/overflow.c",
        "\t\tWRITE_ONCE(cpu->deferred, true);\n", "", "overflow sweep"),
    Bug("late-nmi-not-claimed", "hw/pmu.c",
        "local_add(hweight64(wrapped), &pmu->owed);", "", "overflow", "zen2"),
    Bug("watchdogs-nmi-not-adopted", "owner/watchdog.c",
        "pmc_overflow_stop_watchdog();", "pmc_watchdog_set(false);", "pause"),
    Bug("erased-wrap-not-acknowledged", "hw/pmu.c",
        "\tpmc_pmu_acknowledge(BIT_ULL(i));\n", "", "acknowledge", "zen4"),
    Bug("amd-lvtpc-always-written", "count/overflow.c",
        "if (!masked)", "if (false)", "acknowledge", "zen2"),
    Bug("difference-not-masked", "count/context.h",
        "(raw - slot->start) & slot->mask", "raw - slot->start", "overflow"),

    # Switches
    Bug("missed-save", "count/load.h",
        "\t\tpmc_slot_fold(slot, raw);\n", "", "count"),
    Bug("amd-counter-left-running", "hw/pmu.h",
        "changed & ~ctrl", "0", "own", "zen2"),
    Bug("stop-missed-while-asleep", "count/update.c",
        "if (changed || !ctx)", "if (!ctx)", "switch own"),
    Bug("program-remembered-too-long", "count/update.c",
        "if (changed || !ctx)", "if (changed)", "own"),
    Bug("selectors-taken-for-granted", "hw/pmu.c",
        "\tpmc_pmu_next_generation(pmu);\n\tif (i <", "\tif (i <", "count"),
    Bug("heir-starts-where-it-left-off", "count/load.h",
        "\t\tnew->start = raw;\n", "\t\t(void)new;\n", "switch"),
    Bug("heir-takes-over-the-period", "task/switch.c",
        "if (program->sampled)", "if (false)", "switch"),
    Bug("kernel-mode-handed-over", "lease/place.c",
        "program->heritable = false;", "barrier();", "switch"),
    Bug("handed-over-before-the-zeroing", "task/switch.c",
        " && pmc_is_primed(cpu->id)", "", "switch"),
    Bug("probe-for-a-newborn", "task/link.c",
        "PMC_LINK_LOOKS\t\t4", "PMC_LINK_LOOKS\t\t1", "switch"),
    Bug("sampled-counter-coasts", "task/switch.c",
        "if (!program->coasts)", "if (false)", "switch"),
    Bug("period-left-on-a-coasting-counter", "hw/pmu.c",
        "pmc_pmu_change_user(pmu, i, PMC_USER_PERIOD);", "", "switch"),
    Bug("user-inherits-a-narrow-counter", "lease/place.c",
        "= ++pmc_last_user;", "= pmc_last_user;", "switch"),
    Bug("users-narrow-counter-coasts", "lease/place.c",
        "!p->lease->holder.privileged && counter", "false && counter",
        "switch"),
    Bug("coasting-outlasts-a-wrap", "count/cpu.c",
        "\t\tcpu->pmu.ctrl &= ~BIT_ULL(i);\n\t\ton = off;\n", "", "switch"),
    Bug("coasting-outlasts-the-lease", "count/update.c",
        "\t\tpmc_cpu_stop_coasting(cpu);\n", "", "switch"),
    Bug("turns-never-shared", "count/rotate.c",
        "!pmc_turn_is_local(turn) ||", "true ||", "switch"),
    Bug("shared-turn-counted-at-each-exit", "count/rotate.c",
        "i, !rotation->turn.shared,", "i, true,", "switch"),
    Bug("parent-follows-each-newborn", "count/rotate.c",
        "drawn = ~seed;", "drawn = seed;", "switch"),
    Bug("shared-turns-taken-as-independent", "count/rotate.c",
        "turn->shared = true;", "", "switch"),
    Bug("stop-reaches-only-the-caller", "iface/own.h",
        "READ_ONCE(lease->members.nr) != 1 || ", "", "own"),
    Bug("hotplug-leaves-counters-loaded", "lease/power.c",
        "\tpmc_cpu_unload_all(cpu);\n", "", "power"),
    Bug("late-cpu-goes-unmarked", "lease/power.c",
        "!cpumask_test_cpu(id, lease->meter.cpus)", "false", "power"),

    # Tasks
    Bug("exited-task-dropped", "lease/reap.c",
        "\tpmc_context_merge(lease->exited_sum, ctx);\n", "", "count"),
    Bug("threads-not-followed", "task/follow.c",
        "(clone_flags & CLONE_THREAD)", "false", "target"),
    Bug("move-copies-stale-counts", "task/move.c",
        "int id = pmc_context_cpu(ctx);", "int id = -1;", "move"),

    # Permissions
    Bug("setuid-exec-stays-in-a-view", "task/follow.c",
        "\t\tbitmap_zero(ctx->viewers, PMC_MAX_VIEWS);\n", "\t\tbarrier();\n",
        "view"),
    Bug("a-view-inherits-the-last-ones-tasks", "lease/view.c",
        "\t\tclear_bit(view->viewer, ctx->viewers);\n", "", "view"),
    Bug("kernel-mode-for-all", "lease/request.c",
        "\tif (!lease->holder.privileged)\n\t\treturn pmc_refuse(req, "
        "-EPERM, PMC_REASON_KERNEL_MODE, i);\n", "", "security"),
    Bug("no-ptrace-check", "lease/attach.c",
        "pmc_may_inspect(target->tsk, &target->exec_id);",
        "0, target->exec_id = target->tsk->self_exec_id;", "security"),
    Bug("setuid-exec-stays-visible", "task/follow.c",
        "\t\tblocked |= PMC_BLOCK_PRIVILEGE;\n", "", "security"),
    Bug("strangers-counts-left-for-rdpmc", "task/switch.c",
        "unlikely(cpu->domain != READ_ONCE(task->base.domain))", "false",
        "security"),
    Bug("guarded-counter-coasts", "task/switch.c",
        "\tif (cpu->domain)\n", "\tif (false)\n", "security", "zen2"),
    Bug("handed-over-to-a-guarded-task", "task/switch.c",
        "cpu->domain | READ_ONCE(next->base.domain)", "cpu->domain",
        "security"),
    Bug("old-start-left-in-the-page", "iface/page.c",
        "counts->slots[i].start = 0;", "barrier();", "security", "zen2"),
    # Linux 6.12 refuses to pin the page.
    Bug("pinned-page-unguarded", "task/task.c",
        "ctx ? --last_domain : 0", "0 * --last_domain", "security", "zen2",
        "6.1"),
    Bug("selector-bits-unchecked", "hw/hw.c",
        "enc->config & ~type->config_mask", "false", "abi"),
    Bug("unserved-event-accepted", "hw/hw.c",
        "pmc_hw_is_unserved(type, enc->config)", "false", "side"),
    Bug("anybody-revokes", "iface/device.c",
        "capable(CAP_SYS_ADMIN)", "true", "security"),

    # Ownership
    Bug("machine-wide-rivals-ignored", "lease/place.c",
        "wide_node)\n\t\tpmc_rivals_add(rivals, other);",
        "wide_node)\n\t\tbarrier();", "conflict"),
    Bug("registers-not-cleaned", "owner/owner.c",
        "\tpmc_cpu_clean_all();\n", "", "owner"),
    Bug("write-under-way-ignored", "lease/lease.c",
        "\tpmc_blame_writes_under_way(lease);\n", "", "tamper"),
    Bug("own-read-skips-the-audit", "iface/own.h",
        "!pmc_own_intact(cpu, ctx->program)", "false", "tamper"),

    # Serving perf
    Bug("perf-takes-a-leased-counter", "tenant/ledger.c",
        "~READ_ONCE(shares->leased) & ", "", "tenant_place"),
    Bug("perf-takes-every-counter", "tenant/assign.c",
        "bounds.reach = PMC_REACH_HALF;", "barrier();", "tenant_place"),
    Bug("watchdog-left-on-a-leased-counter", "tenant/tenant.c",
        "if (pmc_ledger_watchdog_moved())", "if (false)", "tenant_watchdog"),
    Bug("perfs-counts-left-for-rdpmc", "tenant/serve.c",
        "\t\tcpu->pmu.used |= counters;\n", "", "tenant_guard"),
    Bug("kernel-zeroes-perfs-counter", "count/cpu.c",
        "borrower->prepare();", "barrier();", "tenant_guard"),
    Bug("sample-taken-inside-a-sample", "count/cpu.h",
        "pmc_overflow_postpone();", "pmc_overflow_deferred(cpu);",
        "tenant_guard"),
    Bug("overload-brake-not-told", "count/overflow.c",
        "took(sched_clock() - began);", "took(0 * began);", "tenant_sample"),
    Bug("perf-not-unloaded-for-suspend", "count/update.c",
        "\tif (cpu->lent)\n", "\tif (false)\n", "tenant_life"),
]
