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


BUGS = [
    # Overflow
    Bug("lvtpc-stays-masked", "overflow.c",
        "\t\tpmc_overflow_unmask();\n", "", "overflow count"),
    Bug("wrap-not-credited", "cpu.c",
        "\t\tpmc_slot_fold(slot, raw);\n", "", "overflow", "zen2"),
    Bug("wrap-not-announced-to-the-page", "cpu.c",
        "\t\tctx->view->sequence++;\n", "", "overflow"),
    Bug("deferred-nmi-forgotten", "overflow.c",
        "\t\tWRITE_ONCE(cpu->deferred, true);\n", "", "overflow sweep"),
    Bug("late-nmi-not-claimed", "overflow.c",
        "local_add(hweight64(wrapped), &cpu->owed);", "", "overflow", "zen2"),
    Bug("watchdogs-nmi-not-adopted", "watchdog.c",
        "pmc_overflow_stop_watchdog();", "pmc_watchdog_set(false);", "pause"),
    Bug("erased-wrap-not-acknowledged", "cpu.c",
        "\tpmc_cpu_acknowledge(BIT_ULL(i));\n", "", "acknowledge", "zen4"),
    Bug("amd-lvtpc-always-written", "overflow.c",
        "if (!masked)", "if (false)", "acknowledge", "zen2"),
    Bug("difference-not-masked", "cpu.h",
        "(raw - slot->start) & slot->mask", "raw - slot->start", "overflow"),

    # Switches
    Bug("missed-save", "load.h",
        "\t\tpmc_slot_fold(slot, raw);\n", "", "count"),
    Bug("amd-counter-left-running", "load.h",
        "pmc_enable_each(cpu, program, false, 0);", "barrier();",
        "own", "zen2"),
    Bug("stop-missed-while-asleep", "switch.c",
        "program->set != READ_ONCE(ctx->lease->running) ||", "", "own"),
    Bug("program-remembered-past-its-visit", "visit.c",
        "\t\tcpu->programmed = 0;\n", "", "own"),
    Bug("selectors-taken-for-granted", "switch.c",
        "!program || program->id != cpu->programmed ||\n",
        "!program ||\n", "count"),
    Bug("stop-reaches-only-the-caller", "own.h",
        "READ_ONCE(lease->nr_members) != 1 || ", "", "own"),
    Bug("hotplug-leaves-counters-loaded", "power.c",
        "\tpmc_switch_unload_all(cpu);\n", "", "power"),
    Bug("late-cpu-goes-unmarked", "power.c",
        "!cpumask_test_cpu(id, lease->cpus)", "false", "power"),

    # Tasks
    Bug("exited-task-dropped", "reap.c",
        "\tpmc_context_merge(lease->departed, ctx);\n", "", "count"),
    Bug("threads-not-followed", "follow.c",
        "(clone_flags & CLONE_THREAD)", "false", "target"),
    Bug("move-copies-stale-counts", "move.c",
        "int id = pmc_context_cpu(ctx);", "int id = -1;", "move"),

    # Permissions
    Bug("setuid-exec-stays-in-a-view", "follow.c",
        "\t\tbitmap_zero(ctx->viewers, PMC_MAX_VIEWS);\n", "\t\tbarrier();\n",
        "view"),
    Bug("a-view-inherits-the-last-ones-tasks", "view.c",
        "\t\tclear_bit(view->viewer, ctx->viewers);\n", "", "view"),
    Bug("kernel-mode-for-all", "request.c",
        "\tif (!lease->privileged)\n\t\treturn pmc_refuse(req, -EPERM, "
        "PMC_REASON_KERNEL_MODE, i);\n", "", "security"),
    Bug("no-ptrace-check", "attach.c",
        "pmc_may_inspect(target->tsk, &target->exec_id);",
        "0, target->exec_id = target->tsk->self_exec_id;", "security"),
    Bug("setuid-exec-stays-visible", "follow.c",
        "\t\tblocked |= PMC_BLOCK_PRIVILEGE;\n", "", "security"),
    Bug("strangers-counts-left-for-rdpmc", "switch.c",
        " || cpu->domain != READ_ONCE(task->domain)", "", "security"),
    Bug("selector-bits-unchecked", "request.c",
        "enc->config & ~type->config_mask", "false", "abi"),
    Bug("unserved-event-accepted", "request.c",
        "pmc_hw_is_unserved(type, enc->config)", "false", "side"),
    Bug("anybody-revokes", "device.c",
        "capable(CAP_SYS_ADMIN)", "true", "security"),

    # Ownership
    Bug("machine-wide-rivals-ignored", "place.c",
        "wide_node)\n\t\tpmc_rivals_add(rivals, other);",
        "wide_node)\n\t\tbarrier();", "conflict"),
    Bug("registers-not-cleaned", "owner.c",
        "\tpmc_cpu_clean_all();\n", "", "owner"),
    Bug("write-under-way-ignored", "lease.c",
        "\tpmc_tamper_vet_grant(lease);\n", "", "tamper"),
    Bug("own-read-skips-the-audit", "own.h",
        "!pmc_own_intact(cpu, ctx->program)", "false", "tamper"),
]
