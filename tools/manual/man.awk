# SPDX-License-Identifier: GPL-2.0
#
# Rearranges a page of the manual into the Markdown of a man page, for page.sh.
#
#   "# NAME: SUMMARY"       becomes the section NAME
#   code right after that   becomes SYNOPSIS, and what follows it DESCRIPTION
#   a table                 becomes a list, since sentences do not fit in columns
#   a link                  names the man page or the file, as does SEE ALSO
#
# "page" is this page's NAME.SECTION, and "pages" has FILE=NAME.SECTION for all.

BEGIN {
	for (i = split(pages, pairs, " "); i; i--) {
		split(pairs[i], pair, "=")
		page_of[pair[1]] = pair[2]
	}
}

function name_of(a_page) {
	return substr(a_page, 1, length(a_page) - 2)
}

# Returns how the text should name a file of the manual, or "" if it is this page.
function refer_to(file,    to, words) {
	to = page_of[file]
	if (file == "" || to == page || to == own_page)
		return ""
	words = to ? "`" name_of(to) "`(" substr(to, length(to)) ")" : "*" file "*"
	if (!seen[words]++) {
		if (to)
			see_pages = see_pages (see_pages ? ", " : "") words
		else
			see_files = see_files (see_files ? ", " : "") words
	}
	return words
}

function link(label, file,    words, command) {
	sub(/#.*/, "", file)
	sub(/.*\//, "", file)
	words = refer_to(file)
	if (!words)
		return label
	# "pmcdev stat (see pmcdev-stat(1))" would say it twice.
	command = substr(file, 1, length(file) - length(".md"))
	if (label == "`" command "`" || label == "`pmcdev " command "`")
		return words
	return label " (see " words ")"
}

function without_links(text,    done, parts) {
	while (match(text, /\[[^][]*\]\([^)]*\)/)) {
		done = done substr(text, 1, RSTART - 1)
		split(substr(text, RSTART + 1, RLENGTH - 2), parts, /\]\(/)
		text = substr(text, RSTART + RLENGTH)
		done = done link(parts[1], parts[2])
	}
	return done text
}

# A paragraph is gathered first, since a link may span two of its lines.
function end_paragraph() {
	if (paragraph != "")
		print without_links(paragraph)
	paragraph = ""
}

function print_name(title,    name) {
	name = substr(title, 1, index(title, ": ") - 1)
	title = substr(title, length(name) + 3)
	typed_name = name
	gsub(/ /, "-", name)
	own_page = name substr(page, length(page) - 1)
	# rabbit has two names.
	if (own_page != page)
		name = name ", " name_of(page)
	print "# NAME\n\n" name " - " title "\n"
	refer_to("pmcdev.md")
}

# A form of a command line: what is typed as it stands is bold, and a VALUE is italic.
function print_form(form,    done, word) {
	form = substr(form, length(typed_name) + 1)
	while (match(form, /[-A-Za-z]+/)) {
		word = substr(form, RSTART, RLENGTH)
		word = word ~ /^[A-Z]/ ? "*" word "*" : "`" word "`"
		done = done substr(form, 1, RSTART - 1) word
		form = substr(form, RSTART + RLENGTH)
	}
	form = done form
	gsub(/\[/, "\\[", form)
	print "`" typed_name "`" form "  "
}

# Fills "cells" from a row of a table, and returns their number.
function split_row(row, cells,    count, i) {
	gsub(/\\\|/, SUBSEP, row)
	count = split(substr(row, 2), cells, "|") - 1
	for (i = 1; i <= count; i++) {
		gsub(/^ +| +$/, "", cells[i])
		gsub(SUBSEP, "|", cells[i])
	}
	return count
}

# Whether a column's title says nothing that a list would not.
function is_plain(title) {
	return title ~ /^(Meaning|Name|Notes|Option)$/
}

# The first cell is the term. If several follow, each gets its column's title.
function print_row(row,    cells, count, i, lead) {
	count = split_row(without_links(row), cells)
	if (titles[1] == "Option" && match(cells[1], / [[A-Z][^ ]*`$/))
		cells[1] = substr(cells[1], 1, RSTART - 1) "` *" \
			substr(cells[1], RSTART + 1, RLENGTH - 2) "*"
	printf "\n%s", cells[1]
	lead = "\n: "
	for (i = 2; i <= count; i++) {
		if (cells[i] == "")
			continue
		printf "%s%s%s", lead, (count > 2 && !is_plain(titles[i]) ? titles[i] ": " : ""),
			cells[i]
		lead = "  \n"
	}
	print ""
}

# A further file in the page has its own title, so its sections go a level down.
function print_heading(level, title) {
	if (level == 1)
		in_further_file = 1
	if (level == 1 || (level == 2 && !in_further_file))
		print "# " (title ~ /`/ ? title : toupper(title))
	else
		print "## " title
}

NR == 1 {
	print_name(substr($0, 3))
	part = "name"
	next
}

/^```/ {
	end_paragraph()
	in_code = !in_code
	if (part == "name") {
		print "# SYNOPSIS\n"
		part = "synopsis"
		in_forms = page ~ /\.1$/
	}
	if (!in_forms)
		print
	if (!in_code)
		in_forms = 0
	next
}

in_forms {
	print_form($0)
	next
}

in_code {
	gsub(/\t/, "    ")
	print (part == "synopsis" ? "" : "  ") $0
	next
}

/^$/ || /^<!--/ {
	end_paragraph()
	in_table = 0
	print ""
	next
}

part != "body" {
	print "# DESCRIPTION\n"
	part = "body"
}

/^#+ / {
	print_heading(length($1), substr($0, length($1) + 2))
	next
}

/^!\[/ {
	sub(/.*\(/, "")
	print "(The manual has a picture here, *" substr($0, 1, length($0) - 1) "*.)"
	next
}

/^\|-/ {
	next
}

/^\|/ && in_table {
	print_row($0)
	next
}

# Say what the terms are, unless they are plainly names with their meanings.
/^\|/ {
	in_table = 1
	split_row($0, titles)
	if (!is_plain(titles[1]) && !is_plain(titles[2]))
		print "*" titles[1] ":*"
	next
}

{
	paragraph = paragraph (paragraph == "" ? "" : "\n") $0
}

END {
	end_paragraph()
	print "\n# SEE ALSO\n\n" see_pages
	if (see_files)
		print "\nIn the manual, which is in *share/doc/pmcdev*: " see_files "."
}
