# SPDX-License-Identifier: GPL-2.0
"""Fetches, builds and boots the rig. docs/rig.md is the manual."""
