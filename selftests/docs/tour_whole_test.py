# SPDX-License-Identifier: GPL-2.0
"""The whole tour.

Matrix: skylake
"""

import tap
import tour


class Tour(tour.Case):
    def test_every_command_does_what_it_shows(self) -> None:
        whole = tour.whole()
        self.assertTrue(any(step.source for step in whole))
        self.follow(whole)


if __name__ == "__main__":
    tap.main()
