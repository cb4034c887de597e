// SPDX-License-Identifier: GPL-2.0
/*
 * The only file that Kbuild compiles: it includes every other source file,
 * lowest layer first.  List a new file here.
 *
 * As one unit, the module has the kernel's headers parsed only once, which is
 * most of the time of a DKMS build, and its hot paths are inlined across files.
 * The kernel's scheduler is built in the same way.  The price is that static
 * names must be unique over all the files.
 */
#include "base/clock.c"
#include "base/holder.c"
#include "base/kick.c"
#include "base/locks.c"
#include "base/memory.c"
#include "base/params.c"
#include "base/procfs.c"
#include "base/wait.c"

#include "hooks/ftrace.c"
#include "hooks/gp_fault.c"
#include "hooks/kvm.c"
#include "hooks/mappings.c"
#include "hooks/proc_dirs.c"
#include "hooks/reservations.c"
#include "hooks/snapshot.c"
#include "hooks/symbols.c"
#include "hooks/sysctl.c"
#include "hooks/tracepoint.c"
#include "hooks/writes.c"

#include "hw/amd.c"
#include "hw/hw.c"
#include "hw/intel.c"
#include "hw/intel_models.c"
#include "hw/match.c"
#include "hw/pmu.c"

#include "count/context.c"
#include "count/control.c"
#include "count/cpu.c"
#include "count/frames.c"
#include "count/guest.c"
#include "count/load.c"
#include "count/overflow.c"
#include "count/ring.c"
#include "count/rotate.c"
#include "count/sample.c"
#include "count/stack.c"
#include "count/tamper.c"
#include "count/update.c"

#include "task/cgroup.c"
#include "task/follow.c"
#include "task/link.c"
#include "task/members.c"
#include "task/move.c"
#include "task/permit.c"
#include "task/prime.c"
#include "task/rdpmc_trap.c"
#include "task/switch.c"
#include "task/task.c"
#include "task/task_set.c"
#include "task/track.c"

#include "tenant/assign.c"
#include "tenant/claim.c"
#include "tenant/fit.c"
#include "tenant/ledger.c"
#include "tenant/native.c"
#include "tenant/period.c"
#include "tenant/serve.c"
#include "tenant/tenant.c"

#include "owner/foreign.c"
#include "owner/mediated.c"
#include "owner/owner.c"
#include "owner/reserve.c"
#include "owner/watchdog.c"

#include "lease/admit.c"
#include "lease/announce.c"
#include "lease/attach.c"
#include "lease/blame.c"
#include "lease/lease.c"
#include "lease/place.c"
#include "lease/power.c"
#include "lease/queue.c"
#include "lease/read.c"
#include "lease/reap.c"
#include "lease/record.c"
#include "lease/request.c"
#include "lease/view.c"

#include "iface/device.c"
#include "iface/netlink.c"
#include "iface/page.c"
#include "iface/proc.c"
#include "iface/proc_pid.c"
#include "iface/rings.c"

#include "main.c"

/* Last, because its tables define short names that the kernel's headers might use. */
#include "hw/constraints.c"
