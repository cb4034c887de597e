/* SPDX-License-Identifier: GPL-2.0 */
/* Changing what is loaded on a CPU between two task switches. */
#ifndef PMC_COUNT_UPDATE_H
#define PMC_COUNT_UPDATE_H

struct pmc_context;
struct pmc_cpu;
struct pmc_meter;
struct pmc_task_base;

void pmc_cpu_rotate(struct pmc_cpu *cpu);
void pmc_cpu_set_task(struct pmc_task_base *task);
void pmc_cpu_unload_all(struct pmc_cpu *cpu);
void pmc_cpu_load_all(struct pmc_cpu *cpu);
void pmc_meter_apply(struct pmc_meter *meter);
void pmc_meter_collect(struct pmc_meter *meter);
void pmc_meter_finish(struct pmc_meter *meter);
int pmc_context_cpu(const struct pmc_context *ctx);
void pmc_context_collect(const struct pmc_context *ctx);

#endif /* PMC_COUNT_UPDATE_H */
