// SPDX-License-Identifier: GPL-2.0
/* The plugin's arguments: model=NAME first, then NAME=VALUE. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "intel.h"

static const char *value_of(const char *argument, const char *name)
{
	size_t length = strlen(name);

	if (strncmp(argument, name, length) || argument[length] != '=')
		return NULL;
	return argument + length + 1;
}

static bool is_number(const char *argument, const char *name, u64 *number)
{
	const char *text = value_of(argument, name);
	char *end;

	if (!text)
		return false;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return !errno && end != text && !*end;
}

/* EAX:EBX:ECX:EDX, in hexadecimal. */
static bool parse_leaf(struct config *config, const char *text)
{
	struct cpuid *id = &config->leaf_0xa;
	u32 *const regs[] = { &id->eax, &id->ebx, &id->ecx, &id->edx };

	for (size_t i = 0; i < ARRAY_SIZE(regs); i++) {
		char *end;

		*regs[i] = strtoul(text, &end, 16);
		if (end == text || *end != (regs[i] == &id->edx ? '\0' : ':'))
			return false;
		text = end + 1;
	}
	id->leaf = 0xa;
	return intel_reshape(&config->model, id);
}

static bool parse_setting(struct config *config, const char *argument)
{
	struct model *model = &config->model;
	const char *leaf = value_of(argument, "cpuid-0xa");
	u64 n;

	if (leaf)
		return parse_leaf(config, leaf);
	if (is_number(argument, "seed", &n)) {
		config->seed = n;
	} else if (is_number(argument, "nmi-delay", &n) && n != NEVER) {
		config->max_nmi_delay = n;
	} else if (is_number(argument, "dirty", &n)) {
		config->dirty = n;
	} else if (is_number(argument, "firmware-counter", &n) &&
		   n < model->cores[model_is_hybrid(model)].nr_general) {
		config->firmware_counter = n;
	} else if (is_number(argument, "width", &n) && n &&
		   n <= model->general_width) {
		model->general_width = n;
		model->fixed_width = n;
	} else if (is_number(argument, "fixed-width", &n) && n && n < 64) {
		model->fixed_width = n;
	} else if (is_number(argument, "smi", &n) && n < BIT(62)) {
		config->smi_interval = n;
	} else if (is_number(argument, "noise", &n)) {
		config->noise = n;
	} else if (is_number(argument, "penalties", &n)) {
		if (n)
			tally_charge_penalties();
	} else if (is_number(argument, "drop-nmis", &n)) {
		config->drop_nmis = n;
	} else if (is_number(argument, "counts-per-million", &n) &&
		   n <= 2 * MILLION) {
		config->counts_per_million = n;
	} else if (is_number(argument, "faulty-cpu", &n) && n < MAX_CPUS) {
		config->faulty_cpu = n;
	} else if (is_number(argument, "deaf-counters", &n)) {
		config->deaf = n;
	} else if (is_number(argument, "no-rdpmc", &n)) {
		config->no_rdpmc = n;
	} else if (is_number(argument, "masks-lvtpc", &n)) {
		config->masks_lvtpc = n;
	} else if (is_number(argument, "repeat-nmis", &n)) {
		config->repeat_nmis = n;
	} else if (is_number(argument, "freeze-on-pmi", &n)) {
		config->freeze_on_pmi = n;
	} else if (is_number(argument, "smt", &n)) {
		config->smt = n;
	} else if (is_number(argument, "tsx-force-abort", &n)) {
		model->features |= n ? TSX_FORCE_ABORT : 0;
	} else if (is_number(argument, "tracers", &n)) {
		model->features |= n ? TRACERS : 0;
	} else {
		return false;
	}
	return true;
}

bool config_parse(struct config *config, int argc, char **argv)
{
	const char *name = argc ? value_of(argv[0], "model") : NULL;
	const struct model *model = name ? model_find(name) : NULL;

	if (!model) {
		fputs("rig: the plugin's first argument must be model=NAME, with a name from models.c\n",
		      stderr);
		return false;
	}
	*config = (struct config){ .model = *model,
				   .firmware_counter = -1,
				   .counts_per_million = MILLION,
				   .faulty_cpu = -1 };
	for (int i = 1; i < argc; i++) {
		if (!parse_setting(config, argv[i])) {
			fprintf(stderr, "rig: model %s does not take '%s'\n",
				name, argv[i]);
			return false;
		}
	}
	return true;
}
