# SPDX-License-Identifier: GPL-2.0
#
# Adjusts lowdown's output for a terminal.

# A terminal has no special font for code, so make that bold.
s/\\f(C[RB]/\\fB/g
s/\\f(CI/\\f(BI/g
s/\\fC/\\fB/g

# Keep dashes and quotes as they are typed, so that they can be pasted.
/^\./!s/-/\\-/g
/^\./!s/'/\\(aq/g

# Indent the entries of a list as other pages do.
s/^\.TP .*/.TP/

# Break no name with a hyphen, and stretch no line.
/^\.TH /a\
.nr HY 0\
.nh\
.ds AD l\
.ad l
