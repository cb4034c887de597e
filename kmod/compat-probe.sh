#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: compat-probe.sh COMPILER [FLAG...]
# Prints a #define for each kernel feature whose trial compile succeeds.

compiles() {
	printf '#include <linux/module.h>\n#include <%s>\nvoid trial(void);\n%s\n' \
		"$header" "void trial(void) { $body; }" |
		"$@" -DKBUILD_MODNAME='"trial"' -DKBUILD_BASENAME='"trial"' \
			-Werror=implicit-function-declaration \
			-Werror=incompatible-pointer-types -fsyntax-only -x c -
}

# Were the compiler unusable, every feature would seem to be absent.
header=linux/sched.h body=
compiles "$@" || exit 1

while read -r name header body; do
	if compiles "$@" 2>/dev/null; then
		echo "#define HAVE_$name"
	fi
done <<'TRIALS'
CLONE_FLAGS_U64 trace/events/task.h void (*f)(void *, struct task_struct *, u64) = 0; check_trace_callback_type_task_newtask(f)
CPUID_API asm/cpuid/api.h cpuid_ebx(0)
EXEC_STATE linux/sched/exec_state.h (void)current->exec_state
EXIT_GROUP_DEAD trace/events/sched.h void (*f)(void *, struct task_struct *, bool) = 0; check_trace_callback_type_sched_process_exit(f)
FILE_USER_PATH linux/fs.h (void)file_user_path(0)
HRTIMER_SETUP linux/hrtimer.h hrtimer_setup(0, 0, 0, 0)
LEAVE_MM_VOID asm/mmu.h leave_mm()
RDMSRQ_SAFE asm/msr.h u64 v; rdmsrq_safe(0, &v)
REGISTER_SYSCORE linux/syscore_ops.h register_syscore(0)
REVALIDATE_NAME linux/dcache.h struct dentry_operations *o = 0; o->d_revalidate(0, 0, 0, 0)
VM_FLAGS_MOD linux/mm.h vm_flags_mod(0, 0, 0)
TRIALS
