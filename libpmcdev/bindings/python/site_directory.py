# SPDX-License-Identifier: MIT
"""Prints where packages go under a prefix: on Python's path, if it can be."""

import site
import sys
import sysconfig

prefix = sys.argv[1].rstrip("/")
searched = [path for path in [*site.getsitepackages(),
                              site.getusersitepackages()]
            if path.startswith(f"{prefix}/lib")]
print(searched[0] if searched else
      sysconfig.get_path("purelib", "posix_prefix", {"base": prefix}))
