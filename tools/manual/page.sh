#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: page.sh man NAME.SECTION    prints that man page
#        page.sh update NAME...      renews those commands' pages in docs/commands
#
# The top of a command's page, down to a mark, is what the command says of itself.
# The rest is written by hand. build.mk runs this, from the top of the source.
set -eu

here=$(dirname "$0")
mark='<!-- "make manual" writes all that is above from the source. Edit only below. -->'

# command_page NAME: its Markdown, for a NAME such as pmcdev-stat.
command_page() {
	case $1 in
	pmcdev | pmcdev-rabbit) "$TOOL_OUT/$1" --print-manual ;;
	*) "$TOOL_OUT/pmcdev" "${1#pmcdev-}" --print-manual ;;
	esac || return
	printf '\n%s\n' "$mark"
	file=docs/commands/${1#pmcdev-}.md
	[ -e "$file" ] || return 0
	awk -v mark="$mark" 'below { print } $0 == mark { below = 1 } END { exit !below }' "$file" ||
		{ echo "$file lacks the line: $mark" >&2 && return 1; }
}

# other_page NAME.SECTION: its Markdown, with a title like a command's in place of the first.
other_page() {
	sed -n "/^$1 /p" "$here/pages" | {
		read -r page files summary
		echo "# ${page%.*}: $summary"
		IFS=,
		# shellcheck disable=SC2086 # It is to be split at the commas.
		cd docs && awk 'FNR == 1 { print "" } NR > 1' $files
	}
}

# Prints FILE=NAME.SECTION for each file of the manual that is in a man page.
pages_by_file() {
	awk '/^[a-z]/ { for (i = split($2, files, ","); i; i--) printf "%s=%s ", files[i], $1 }' \
		"$here/pages"
	for file in docs/commands/*.md; do
		name=${file##*/}
		name=${name%.md}
		case $name in
		pmcdev | rabbit) printf '%s ' "$name.md=$name.1" ;;
		*) printf '%s ' "$name.md=pmcdev-$name.1" ;;
		esac
	done
}

# to_roff NAME.SECTION: reads what man.awk wrote. These options suit lowdown 1 and 2.
to_roff() {
	# That of the release, so that every build gives the same page.
	date=$(sed -n '/^ -- /{s/.*, \(.* .* .*\) .* .*/\1/p;q;}' debian/changelog)
	"$LOWDOWN" -s -Tman --out-no-smarty --parse-no-autolink --parse-no-intraemph \
		--parse-no-metadata --parse-no-super \
		-M "title=$(echo "${1%.*}" | tr '[:lower:]' '[:upper:]')" -M "section=${1##*.}" \
		-M "source=pmcdev $VERSION" -M 'volume=pmcdev manual' -M "date=$date"
}

# Each step's output is kept, since sh overlooks a failure inside a pipeline.
man_page() {
	case $1 in
	*.1) text=$(command_page "${1%.1}") ;;
	*) text=$(other_page "$1") ;;
	esac
	text=$(printf '%s\n' "$text" | awk -v page="$1" -v pages="$(pages_by_file)" -f "$here/man.awk")
	text=$(printf '%s\n' "$text" | to_roff "$1")
	printf '%s\n' "$text" | sed -f "$here/roff.sed"
}

update() {
	for name; do
		text=$(command_page "$name")
		printf '%s\n' "$text" >"docs/commands/${name#pmcdev-}.md"
	done
}

action=$1
shift
case $action in
man) man_page "$1" ;;
update) update "$@" ;;
*) exit 2 ;;
esac
