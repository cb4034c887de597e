# SPDX-License-Identifier: GPL-2.0
"""The tour, up to where it needs a compiler.

Everyday: skylake
"""

import itertools

import tap
import tour


class Tour(tour.Case):
    def test_the_start_does_what_it_shows(self) -> None:
        start = list(itertools.takewhile(lambda step: not step.source,
                                         tour.whole()))
        self.assertGreater(len(start), 5)
        self.follow(start)

    def test_other_output_is_noticed(self) -> None:
        shown = ["...", "  1,000,000  cycles  user", "0.5 s  elapsed"]
        right = "title\n\n1,010,000 cycles user\n7.25 s elapsed\n"
        self.assertTrue(tour.matches(shown, right))
        for wrong in (right.replace("1,010,000", "1,200,000"),
                      right.replace("1,010,000", "0"),
                      right.replace("user", "user (disturbed)"),
                      right + "a warning\n", ""):
            self.assertFalse(tour.matches(shown, wrong), wrong)


if __name__ == "__main__":
    tap.main()
