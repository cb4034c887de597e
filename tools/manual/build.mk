# SPDX-License-Identifier: GPL-2.0
#
# The man pages, which lowdown makes from the manual in docs/.

LOWDOWN ?= lowdown
HAS_LOWDOWN := $(shell command -v $(LOWDOWN))
MAN_OUT := $(O)/man

# Only the commands that are built, since each has to describe itself.
COMMAND_PAGES := $(PROGRAMS) $(SUBCOMMANDS:%=pmcdev-%)
OTHER_PAGES := $(shell sed '/^[a-z]/!d; s/ .*//' tools/manual/pages)
MAN_PAGES := $(if $(HAS_LOWDOWN),$(addprefix $(MAN_OUT)/,$(COMMAND_PAGES:=.1) $(OTHER_PAGES)))

# The library is named, since the checkout may have moved since they were linked.
MANUAL_ENV = TOOL_OUT='$(TOOL_OUT)' LD_LIBRARY_PATH='$(LIB_OUT)' LOWDOWN='$(LOWDOWN)' \
	VERSION='$(VERSION)'

all: $(MAN_PAGES)

$(MAN_PAGES): $(PROGRAMS:%=$(TOOL_OUT)/%) $(O)/version-$(VERSION) \
		$(wildcard tools/manual/* docs/*.md docs/commands/*.md)
	@mkdir -p $(@D)
	$(MANUAL_ENV) tools/manual/page.sh man $(@F) >$@

.PHONY: manual
manual: $(PROGRAMS:%=$(TOOL_OUT)/%)
	@$(MANUAL_ENV) tools/manual/page.sh update $(COMMAND_PAGES)
