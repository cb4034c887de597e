/* SPDX-License-Identifier: MIT */
/*
 * Which design each CPU's cores have, by its family and model.  All other tables
 * are keyed by that design, so a new CPU needs a row here first.  Include this in
 * one file of a program, after whatever gives it bool and ARRAY_SIZE().
 */
#ifndef PMC_TABLES_MODELS_H
#define PMC_TABLES_MODELS_H

#include <linux/pmc.h>
#include <tables/designs.h>

/* CPUID leaf 0x1A: the kind of core in the top byte, then its generation. */
#define ID_KIND(id) ((id) >> 24)
#define ID_KIND_ATOM 0x20
#define ID_CRESTMONT 0x20000002

/* Packs a range of model numbers into one entry of &model_row.models. */
#define RANGE(first, last) ((last) << 8 | (first))

struct model_row {
	unsigned int family; /* 0 in the last row, which matches any CPU */
	__u16 models[6]; /* single numbers and RANGE()s */
	/*
	 * The only kind of core or, on a hybrid CPU, the performance core, the
	 * efficient core, and the low-power one if that has another design.
	 */
	struct core cores[3];
};

static const struct model_row intel_models[] = {
	{ 6, { 0x0f, 0x16, 0x17, 0x1d }, { { CORE2, "Core 2", "core" } } },
	{ 6, { 0x1a, 0x1e, 0x1f, 0x2e }, { { NEHALEM, "Nehalem", "nhm nhm_ex" } } },
	{ 6, { 0x25, 0x2c, 0x2f }, { { WESTMERE, "Westmere", "wsm wsm_dp" } } },
	{ 6, { 0x2a }, { { SANDY, "Sandy Bridge", "snb" } } },
	{ 6, { 0x2d }, { { SANDY_EP, "Sandy Bridge-EP", "snb_ep" } } },
	{ 6, { 0x3a }, { { IVY, "Ivy Bridge", "ivb" } } },
	{ 6, { 0x3e }, { { IVY_EP, "Ivy Bridge-EP", "ivb_ep" } } },
	{ 6, { 0x3c, 0x45, 0x46 }, { { HASWELL, "Haswell", "hsw" } } },
	{ 6, { 0x3f }, { { HASWELL, "Haswell-EP", "hsw_ep" } } },
	{ 6, { 0x3d, 0x47 }, { { BROADWELL, "Broadwell", "bdw" } } },
	{ 6, { 0x4f, 0x56 }, { { BROADWELL, "Broadwell-EP", "bdw_ep bdw" } } },
	{ 6, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, { { SKYLAKE, "Skylake", "skl" } } },
	{ 6, { 0x55 }, { { SKYLAKE_SP, "Skylake-SP", "skx clx" } } },
	{ 6, { 0x66 }, { { SKYLAKE_SP, "Cannon Lake", "" } } },
	{ 6, { 0x7d, 0x7e, 0x9d }, { { ICELAKE, "Ice Lake", "icl" } } },
	{ 6, { 0x8c, 0x8d, 0xa7 }, { { TIGERLAKE, "Ice Lake", "icl" } } },
	{ 6, { 0x6a, 0x6c }, { { ICELAKE_SP, "Ice Lake-SP", "icx" } } },
	{ 6, { 0x8f, 0xcf }, { { GOLDEN_SP, "Sapphire Rapids", "spr emr" } } },
	{ 6, { 0xad, 0xae }, { { GOLDEN_SP, "Granite Rapids", "gnr" } } },
	{ 19, { 0x01 }, { { PANTHER, "Diamond Rapids", "" } } },

	{ 6, { 0x8a }, { { ICELAKE, "Sunny Cove", "" }, { TREMONT, "Tremont", "" } } },
	{ 6, { 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xd7 }, { { GOLDEN, "Golden Cove", "adl_glc" },
				 { GRACEMONT, "Gracemont", "adl_grt" } } },
	{ 6, { 0xaa, 0xac, 0xb5 }, { { GOLDEN, "Redwood Cove", "" },
				       { CRESTMONT, "Crestmont", "" } } },
	{ 6, { 0xbd }, { { LION, "Lion Cove", "" }, { SKYMONT, "Skymont", "" } } },
	{ 6, { 0xc5, 0xc6 }, { { LION_ARROW, "Lion Cove", "" }, { SKYMONT, "Skymont", "" },
			{ CRESTMONT, "Crestmont", "" } } },
	{ 6, { 0xcc, 0xd5, 0xe5 }, { { COUGAR, "Cougar Cove", "" },
				       { DARKMONT, "Darkmont", "" } } },
	{ 18, { 0x01, 0x03 }, { { PANTHER, "Coyote Cove", "" }, { ARCTIC, "Arctic Wolf", "" } } },

	{ 6, { 0x1c, 0x26, 0x27, 0x35, 0x36 }, { { BONNELL, "Bonnell", "atom" } } },
	{ 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75 }, { { SILVERMONT, "Silvermont", "slm" } } },
	{ 6, { 0x5c, 0x5f }, { { GOLDMONT, "Goldmont", "glm" } } },
	{ 6, { 0x7a }, { { GOLDMONT_PLUS, "Goldmont Plus", "" } } },
	{ 6, { 0x86, 0x96, 0x9c }, { { TREMONT, "Tremont", "tmt" } } },
	{ 6, { 0xbe }, { { GRACEMONT, "Gracemont", "adl_grt" } } },
	{ 6, { 0xaf, 0xb6 }, { { CRESTMONT, "Crestmont", "" } } },
	{ 6, { 0xdd }, { { DARKMONT_SP, "Darkmont", "" } } },
	{ 0, { 0 }, { { INTEL_OTHER, "an unlisted Intel core", "" } } },
};

static const struct model_row amd_models[] = {
	{ 0x10, { RANGE(0x00, 0xff) }, { { K10, "K10",
		"amd64_fam10h_barcelona amd64_fam10h_shanghai amd64_fam10h_istanbul" } } },
	{ 0x11, { RANGE(0x00, 0xff) }, { { TURION, "Turion", "amd64_fam11h_turion" } } },
	{ 0x12, { RANGE(0x00, 0xff) }, { { LLANO, "Llano", "amd64_fam12h_llano" } } },
	{ 0x14, { RANGE(0x00, 0xff) }, { { BOBCAT, "Bobcat", "amd64_fam14h_bobcat" } } },
	{ 0x15, { RANGE(0x00, 0xff) }, { { BULLDOZER, "Bulldozer", "amd64_fam15h_interlagos" } } },
	{ 0x16, { RANGE(0x00, 0xff) }, { { JAGUAR, "Jaguar", "amd64_fam16h" } } },
	{ 0x17, { RANGE(0x00, 0x2f), RANGE(0x50, 0x5f) },
	  { { ZEN1, "Zen 1", "amd64_fam17h_zen1" } } },
	{ 0x17, { RANGE(0x30, 0xff) }, { { ZEN2, "Zen 2", "amd64_fam17h_zen2" } } },
	{ 0x18, { RANGE(0x00, 0xff) }, { { ZEN1, "Hygon", "amd64_fam17h_zen1" } } },
	{ 0x19, { RANGE(0x00, 0x0f), RANGE(0x20, 0x5f) },
	  { { ZEN3, "Zen 3", "amd64_fam19h_zen3" } } },
	{ 0x19, { RANGE(0x10, 0x1f), RANGE(0x60, 0xaf) },
	  { { ZEN4, "Zen 4", "amd64_fam19h_zen4" } } },
	{ 0x1a, { RANGE(0x00, 0x2f), RANGE(0x40, 0x4f), RANGE(0x60, 0x7f), RANGE(0xd0, 0xd7) },
	  { { ZEN5, "Zen 5", "amd64_fam1ah_zen5" } } },
	{ 0x1a, { RANGE(0x50, 0x5f), RANGE(0x80, 0xaf), RANGE(0xc0, 0xcf), RANGE(0xd8, 0xef) },
	  { { ZEN6, "Zen 6", "" } } },
	{ 0, { 0 }, { { AMD_OTHER, "an unlisted AMD core", "" } } },
};

static inline bool lists_model(const struct model_row *row, unsigned int model)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(row->models) && row->models[i]; i++) {
		unsigned int first = row->models[i] & 0xff;
		unsigned int last = row->models[i] >> 8 ?: first;

		if (first <= model && model <= last)
			return true;
	}
	return false;
}

/*
 * Returns the kind of core that has @id, as in &pmc_core_type.id, in the CPU of
 * this PMC_VENDOR_*, family and model.  A CPU that is not listed gets the design
 * INTEL_OTHER or AMD_OTHER.
 */
static inline const struct core *find_core(__u32 vendor, __u32 family, __u32 model, __u32 id)
{
	const struct model_row *row = vendor == PMC_VENDOR_INTEL ? intel_models : amd_models;

	while (row->family && (row->family != family || !lists_model(row, model)))
		row++;
	if (id == ID_CRESTMONT && row->cores[2].design)
		return &row->cores[2];
	if (ID_KIND(id) == ID_KIND_ATOM && row->cores[1].design)
		return &row->cores[1];
	return &row->cores[0];
}

#endif /* PMC_TABLES_MODELS_H */
