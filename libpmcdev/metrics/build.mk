# SPDX-License-Identifier: MIT

# The assembler takes it in, which the compiler's list of headers does not show.
$(LIB_OUT)/metric_file.o: libpmcdev/metrics/built-in.metrics
