#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: probe.sh MODULE.SYMVERS COMPILER [FLAG...]
# Prints a #define for each feature that the kernel has, or fails and says that
# it is too old or which options it lacks.
#
# Parsing the kernel's headers is the slow part, so the trials share one
# compile.  Each is a function that claims to lie in a file named after it, and
# the compiler's errors then say which ones failed.

oldest_major=5
oldest_minor=10

# OPTION WHY
options='
CONFIG_X86_64 since it drives x86-64 processors only
CONFIG_SMP to tell whether a task is on a CPU
CONFIG_PREEMPT_NOTIFIERS to follow task switches; CONFIG_KVM selects it
CONFIG_TRACEPOINTS to follow fork, exec and exit; any tracer of CONFIG_FTRACE selects it
CONFIG_PERF_EVENTS for the right to use rdpmc
CONFIG_PROC_FS to check who may measure whom
CONFIG_NET for its netlink announcements
'

# NAME HEADER STATEMENTS.  The last two prove that we can tell the difference.
trials='
CLONE_FLAGS_U64 trace/events/task.h void (*f)(void *, struct task_struct *, u64) = 0; check_trace_callback_type_task_newtask(f)
CPUID_API asm/cpuid/api.h cpuid_ebx(0)
EXEC_STATE linux/sched/exec_state.h (void)current->exec_state
EXIT_GROUP_DEAD trace/events/sched.h void (*f)(void *, struct task_struct *, bool) = 0; check_trace_callback_type_sched_process_exit(f)
FILE_OPEN_ROOT_MNT linux/fs.h (void)file_open_root_mnt(0, 0, 0, 0)
FILE_USER_PATH linux/fs.h (void)file_user_path(0)
FILLDIR_BOOL linux/fs.h bool (*f)(struct dir_context *, const char *, int, loff_t, u64, unsigned int) = (filldir_t)0; (void)f
FTRACE_REGS linux/ftrace.h (void)ftrace_get_regs(0)
HK_TYPE linux/sched/isolation.h (void)HK_TYPE_TICK
HOTPLUG_WAIT_EMPTY linux/cpuhotplug.h (void)CPUHP_AP_SCHED_WAIT_EMPTY
HRTIMER_SETUP linux/hrtimer.h hrtimer_setup(0, 0, 0, 0)
KVM_ENABLE_VIRTUALIZATION linux/kvm_host.h struct kvm_x86_ops *o = 0; (void)o->enable_virtualization_cpu
KVM_RUN_FLAGS linux/kvm_host.h struct kvm_x86_ops *o = 0; o->vcpu_run(0, 0)
LEAVE_MM_VOID asm/mmu.h leave_mm()
PERF_CLEAR_DIRTY_COUNTERS linux/perf_event.h perf_clear_dirty_counters()
RDMSRQ_SAFE asm/msr.h u64 v; rdmsrq_safe(0, &v)
REGISTER_SYSCORE linux/syscore_ops.h register_syscore(0)
REVALIDATE_NAME linux/dcache.h struct dentry_operations *o = 0; o->d_revalidate(0, 0, 0, 0)
SK_ERROR_REPORT net/sock.h sk_error_report(0)
SWITCH_PREV_STATE trace/events/sched.h void (*f)(void *, bool, struct task_struct *, struct task_struct *, unsigned int) = 0; check_trace_callback_type_sched_switch(f)
TASK_STATE_RENAMED linux/sched.h (void)current->__state
VM_FLAGS_MOD linux/mm.h vm_flags_mod(0, 0, 0)
WRMSRQ_SAFE asm/msr.h wrmsrq_safe(0, 0)
ALWAYS linux/module.h (void)THIS_MODULE
NEVER linux/module.h void (*f)(int) = (void (*)(long))0; f(0)
'

# Declared in every kernel, but not always offered to modules.
exports='__fput_sync ftrace_free_filter int_active_memcg sched_setattr_nocheck'

die() {
	echo "$1" >&2
	exit 1
}

# Vendors backport features, but none has brought an older kernel this far.
check_version() {
	code=$(echo "$macros" | awk '$2 == "LINUX_VERSION_CODE" { print $3 }')
	major=$((code >> 16))
	minor=$((code >> 8 & 255))
	[ $((code >> 8)) -ge $((oldest_major << 8 | oldest_minor)) ] ||
		die "pmcdev needs Linux $oldest_major.$oldest_minor or later, and this kernel is $major.$minor"
}

lacking_options() {
	echo "$options" | while read -r option why; do
		[ -z "$option" ] || echo "$macros" | grep -q "^#define $option " ||
			echo "pmcdev needs a kernel with $option=y, $why"
	done
}

program() {
	echo '#include <linux/module.h>'
	echo "$trials" | awk 'NF {
		printf "#if __has_include(<%s>)\n#include <%s>\n#endif\n", $2, $2
		body = $0
		sub(/^[^ ]+ [^ ]+ /, "", body)
		code = code sprintf("#line 1 \"HAVE_%s\"\n", $1) \
		       sprintf("#if !__has_include(<%s>)\n#error\n#endif\n", $2) \
		       sprintf("void trial_%s(void);\n", $1) \
		       sprintf("void trial_%s(void) { %s; }\n", $1, body)
	} END { printf "%s", code }'
}

# For each error, the first trial that it or its notes name, or else "other".
blame() {
	awk -F: '
	/(error|warning): / && open { print "other"; open = 0 }
	/error: / { open = 1 }
	/^HAVE_[A-Z0-9_]+:[0-9]/ && open { print $1; open = 0 }
	END { if (open) print "other" }'
}

failed() {
	case " $failures " in
	*" $1 "*) return 0 ;;
	esac
	return 1
}

export LC_ALL=C
symvers=$1
shift
unfit="pmcdev: $1 cannot compile for this kernel; install the compiler that built it"

[ -s "$symvers" ] ||
	die "pmcdev: this kernel has no Module.symvers; install its headers package, or build its modules"

# CONFIG_WERROR makes every warning an error, and here a warning means nothing.
set -- "$@" -Wno-error

macros=$(echo '#include <linux/version.h>' | "$@" -E -dM -x c -) || die "$unfit"
macros=$(echo "$macros" | grep -Fw -e __clang__ -e LINUX_VERSION_CODE \
	-e "$(echo "$options" | awk 'NF { print $1 }')")
check_version
lacking=$(lacking_options)
[ -z "$lacking" ] || die "$lacking"

case $macros in
*__clang__*) no_limit=-ferror-limit=0 ;;
*) no_limit=-fmax-errors=0 ;;
esac
messages=$(program | "$@" -DKBUILD_MODNAME='"trial"' -DKBUILD_BASENAME='"trial"' \
	$no_limit -fdiagnostics-color=never \
	-Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
	-Werror=int-conversion -fsyntax-only -x c - 2>&1)
failures=$(printf '%s\n' "$messages" | blame | tr '\n' ' ')
if failed other || failed HAVE_ALWAYS || ! failed HAVE_NEVER; then
	printf '%s\n' "$messages" >&2
	die "$unfit"
fi

echo "$trials" | while read -r name _; do
	[ -z "$name" ] || failed "HAVE_$name" || echo "#define HAVE_$name"
done
awk -v wanted=" $exports " 'index(wanted, " " $2 " ") && $5 !~ /^module:/ {
	sub(/^_+/, "", $2)
	print "#define HAVE_EXPORTED_" toupper($2)
}' "$symvers"
