/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the calling thread by name, for the tests of presets on each model. */
#ifndef SELFTESTS_PRESET_H
#define SELFTESTS_PRESET_H

#include <pmcdev/plan.h>

#include "cpus.h"

struct named {
	int fd;
	pmc_plan_t *plan;
};

static inline struct pmc_info this_machine(void)
{
	int fd = pmc_device_open();
	struct pmc_info info = { .size = sizeof(info) };

	if (fd < 0 || pmc_device_info(fd, &info))
		errx(1, "%s", pmc_error());
	close(fd);
	return info;
}

static inline bool is_model(const char *models)
{
	return strstr(models, getenv("RIG_CPU") ?: "?");
}

/* A stopped lease on thread @tid. False if this CPU lacks what @list names. */
static inline bool named_open(struct named *named, pid_t tid, const char *list,
			      bool metrics)
{
	struct pmc_lease_request request = { .size = sizeof(request),
					     .pid = tid };
	struct pmc_info info = this_machine();
	int ret;

	named->plan = pmc_plan_new(&info);
	ret = (metrics ? pmc_plan_add_metrics :
			 pmc_plan_add_events)(named->plan, list, 0);
	if (ret == -EOPNOTSUPP) {
		pmc_plan_free(named->plan);
		return false;
	}
	named->fd = pmc_device_open();
	if (ret || pmc_plan_take(named->plan, named->fd, &request, 0))
		errx(1, "%s: %s", list, pmc_error());
	return true;
}

static inline struct pmc_result named_result(const struct named *named,
					     unsigned int item)
{
	struct pmc_result result = { .size = sizeof(result) };
	struct {
		struct pmc_row row;
		struct pmc_value values[PMC_SET_EVENTS];
	} record;
	struct pmc_read_request request = {
		.size = sizeof(request),
		.row_size = sizeof(record.row),
		.value_size = sizeof(record.values[0]),
		.buffer = (uintptr_t)&record,
		.buffer_size = sizeof(record),
	};

	MUST(!pmc_lease_read(named->fd, &request));
	MUST(!pmc_plan_result(named->plan, item, &record.row, record.values,
			      NULL, &result));
	return result;
}

static inline void named_close(struct named *named)
{
	MUST(!pmc_lease_release(named->fd));
	close(named->fd);
	pmc_plan_free(named->plan);
}

/* Haswell's events for loads and stores need it. */
static inline void allow_ht_leak(bool allow)
{
	MUST(write_text("/sys/module/pmcdev/parameters/allow_ht_leak",
			allow ? "Y" : "N"));
}

/* Keeps the PMU with the module, which is quicker than taking it each time. */
static inline void keep_pmu(void)
{
	pid_t pid = spawn();
	struct named named;

	while (!pid)
		pause();
	MUST(named_open(&named, pid, "instructions:u", false));
}

#endif /* SELFTESTS_PRESET_H */
