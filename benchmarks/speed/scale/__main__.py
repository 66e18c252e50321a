"""Factbus against itself: each job at a small size and a large one, and its cost when idle."""

import sys

from benchmarks.speed import report
from benchmarks.speed.rig import open_rig
from benchmarks.speed.scale.features import features
from benchmarks.speed.scale.feeds import feeds
from benchmarks.speed.scale.growth import people, triples, visible
from benchmarks.speed.scale.idle import idle

ROWS = {row.__name__: row for row in (idle, feeds, features, visible, triples, people)}


def main() -> int:
    options = report.parser(ROWS, __doc__)
    rows = report.chosen(options, ROWS)
    with open_rig(options.parse_args().quick) as rig:
        return report.run(rig, rows, ["Small", "Large"])


if __name__ == "__main__":
    sys.exit(main())
