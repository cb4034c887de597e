/* SPDX-License-Identifier: GPL-2.0 */
/* The state that the machine must be in for a figure to be taken. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

/* Changes the sysctls that would hamper a peer, until machine_restore(). */
void machine_prepare(void);
void machine_restore(void);
void machine_settle(void);
void machine_await_idle_pmu(void);

#endif /* BENCH_MACHINE_H */
