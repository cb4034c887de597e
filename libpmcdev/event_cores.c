// SPDX-License-Identifier: MIT
/* From a CPU's family and model to the design of each of its cores. */
#include <stdlib.h>

#include "event_internal.h"

/* CPUID leaf 0x1A: the kind of core in the top byte, then its generation. */
#define ID_KIND(id) ((id) >> 24)
#define ID_KIND_ATOM 0x20
#define ID_CRESTMONT 0x20000002

struct model {
	unsigned int family;
	const char *models; /* numbers and ranges, in hexadecimal */
	/* The only or the performance core, the efficient, the low-power. */
	struct core cores[3];
};

/* clang-format off */
static const struct model intel_models[] = {
	{ 6, "0f 16 17 1d", { { CORE2, "Core 2", "core" } } },
	{ 6, "1a 1e 1f 2e", { { NEHALEM, "Nehalem", "nhm nhm_ex" } } },
	{ 6, "25 2c 2f", { { WESTMERE, "Westmere", "wsm wsm_dp" } } },
	{ 6, "2a", { { SANDY, "Sandy Bridge", "snb" } } },
	{ 6, "2d", { { SANDY_EP, "Sandy Bridge-EP", "snb_ep" } } },
	{ 6, "3a", { { IVY, "Ivy Bridge", "ivb" } } },
	{ 6, "3e", { { IVY_EP, "Ivy Bridge-EP", "ivb_ep" } } },
	{ 6, "3c 45 46", { { HASWELL, "Haswell", "hsw" } } },
	{ 6, "3f", { { HASWELL, "Haswell-EP", "hsw_ep" } } },
	{ 6, "3d 47", { { BROADWELL, "Broadwell", "bdw" } } },
	{ 6, "4f 56", { { BROADWELL, "Broadwell-EP", "bdw_ep bdw" } } },
	{ 6, "4e 5e 8e 9e a5 a6", { { SKYLAKE, "Skylake", "skl" } } },
	{ 6, "55", { { SKYLAKE_SP, "Skylake-SP", "skx clx" } } },
	{ 6, "7d 7e 8c 8d a7", { { ICELAKE, "Ice Lake", "icl" } } },
	{ 6, "6a 6c", { { ICELAKE_SP, "Ice Lake-SP", "icx" } } },
	{ 6, "8f cf", { { GOLDEN_SP, "Sapphire Rapids", "spr emr" } } },
	{ 6, "ad ae", { { GOLDEN_SP, "Granite Rapids", "gnr" } } },
	{ 19, "01", { { PANTHER, "Diamond Rapids", "" } } },

	{ 6, "97 9a b7 ba bf", { { GOLDEN, "Golden Cove", "adl_glc" },
				 { GRACEMONT, "Gracemont", "adl_grt" } } },
	{ 6, "aa ac b5", { { GOLDEN, "Redwood Cove", "" }, { CRESTMONT, "Crestmont", "" } } },
	{ 6, "bd", { { LION, "Lion Cove", "" }, { SKYMONT, "Skymont", "" } } },
	{ 6, "c5 c6", { { LION_ARROW, "Lion Cove", "" }, { SKYMONT, "Skymont", "" },
			{ CRESTMONT, "Crestmont", "" } } },
	{ 6, "cc d5 e5", { { LION, "Cougar Cove", "" }, { DARKMONT, "Darkmont", "" } } },
	{ 18, "01 03", { { PANTHER, "Coyote Cove", "" }, { ARCTIC, "Arctic Wolf", "" } } },

	{ 6, "1c 26 27 35 36", { { BONNELL, "Bonnell", "atom" } } },
	{ 6, "37 4a 4c 4d 5a 75", { { SILVERMONT, "Silvermont", "slm" } } },
	{ 6, "5c 5f", { { GOLDMONT, "Goldmont", "glm" } } },
	{ 6, "7a", { { GOLDMONT_PLUS, "Goldmont Plus", "" } } },
	{ 6, "86 96 9c", { { TREMONT, "Tremont", "tmt" } } },
	{ 6, "be", { { GRACEMONT, "Gracemont", "adl_grt" } } },
	{ 6, "af b6", { { CRESTMONT, "Crestmont", "" } } },
	{ 6, "dd", { { DARKMONT, "Darkmont", "" } } },
	{ 0, "", { { INTEL_OTHER, "an unlisted Intel core", "" } } },
};

static const struct model amd_models[] = {
	{ 0x10, "00-ff", { { K10, "K10",
		"amd64_fam10h_barcelona amd64_fam10h_shanghai amd64_fam10h_istanbul" } } },
	{ 0x11, "00-ff", { { TURION, "Turion", "amd64_fam11h_turion" } } },
	{ 0x12, "00-ff", { { LLANO, "Llano", "amd64_fam12h_llano" } } },
	{ 0x14, "00-ff", { { BOBCAT, "Bobcat", "amd64_fam14h_bobcat" } } },
	{ 0x15, "00-ff", { { BULLDOZER, "Bulldozer", "amd64_fam15h_interlagos" } } },
	{ 0x16, "00-ff", { { JAGUAR, "Jaguar", "amd64_fam16h" } } },
	{ 0x17, "00-2f", { { ZEN1, "Zen 1", "amd64_fam17h_zen1" } } },
	{ 0x17, "30-ff", { { ZEN2, "Zen 2", "amd64_fam17h_zen2" } } },
	{ 0x18, "00-ff", { { ZEN1, "Hygon", "amd64_fam17h_zen1" } } },
	{ 0x19, "00-0f 20-5f", { { ZEN3, "Zen 3", "amd64_fam19h_zen3" } } },
	{ 0x19, "10-1f 60-af", { { ZEN4, "Zen 4", "amd64_fam19h_zen4" } } },
	{ 0x1a, "00-2f 40-4f 60-7f", { { ZEN5, "Zen 5", "amd64_fam1ah_zen5" } } },
	{ 0x1a, "50-5f 80-af c0-cf", { { ZEN6, "Zen 6", "" } } },
	{ 0, "", { { AMD_OTHER, "an unlisted AMD core", "" } } },
};
/* clang-format on */

static bool lists_model(const char *models, unsigned int model)
{
	while (*models) {
		char *end;
		unsigned long first = strtoul(models, &end, 16), last = first;

		if (*end == '-')
			last = strtoul(end + 1, &end, 16);
		if (first <= model && model <= last)
			return true;
		models = end;
	}
	return false;
}

const struct core *pmci_core(const struct pmc_info *info, unsigned int type)
{
	bool intel = info->out_vendor == PMC_VENDOR_INTEL;
	const struct model *row = intel ? intel_models : amd_models;
	uint32_t id = info->out_types[type].id;

	while (row->family && (row->family != info->out_family ||
			       !lists_model(row->models, info->out_model)))
		row++;
	if (id == ID_CRESTMONT && row->cores[2].design)
		return &row->cores[2];
	if (ID_KIND(id) == ID_KIND_ATOM && row->cores[1].design)
		return &row->cores[1];
	return &row->cores[0];
}

unsigned int pmci_types(const struct pmc_info *info, enum cores cores)
{
	unsigned int types = 0;

	for (unsigned int i = 0; i < info->out_nr_types; i++) {
		bool atom = ID_KIND(info->out_types[i].id) == ID_KIND_ATOM ||
			    pmci_core(info, i)->design & ATOMS;

		if (cores == CORES_ALL || atom == (cores == CORES_ATOM))
			types |= 1U << i;
	}
	return types;
}

const char *pmc_core_name(const struct pmc_info *info, unsigned int type)
{
	if (type >= info->out_nr_types || type >= PMC_MAX_CORE_TYPES)
		return NULL;
	return pmci_core(info, type)->name;
}
