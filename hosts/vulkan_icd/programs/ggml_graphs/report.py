"""The benchmark's tables."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import geometric_mean, median

from ggml_graphs.cases import MANY_TOKENS, ONE_TOKEN

# The least mean speed of Davit, against the peer with KHR cooperative matrices.
TARGETS = {ONE_TOKEN: 1.2, MANY_TOKENS: 0.9}
PEERS = ("Peer KHR", "Peer")

# The seconds that each side took.
Times = Mapping[str, float]

_OPERATION = re.compile(r"^(.+): (\d+) x \S+ us = (\S+) us", re.MULTILINE)


def operation_times(log: str) -> dict[str, float]:
    """The median seconds of each kind of operation in a run, from ggml's performance logger."""
    samples = defaultdict(list)
    for name, count, microseconds in _OPERATION.findall(log):
        samples[f"{count} x {name}"].append(float(microseconds) / 1e6)
    return {name: median(times) for name, times in samples.items()}


class Table:
    """Has a column of times for each side, and of speeds for each pair of a Davit and a peer."""

    def __init__(self, sides: Sequence[str]) -> None:
        self._sides = sides
        self._pairs = [(side, peer) for side in sides if side not in PEERS for peer in PEERS]

    def heading(self) -> str:
        speeds = [f"{side}/{peer}" for side, peer in self._pairs]
        return self._line("Times in us; speeds, so above 1 is faster", self._sides, speeds)

    @staticmethod
    def _line(name: str, times: Sequence[str], speeds: Sequence[str]) -> str:
        return "".join([*(f"{t:>10}" for t in times), *(f"{s:>17}" for s in speeds), "  ", name])

    def row(self, name: str, times: Times) -> str:
        cells = [f"{times[side] * 1e6:.1f}" if side in times else "-" for side in self._sides]
        speeds = [
            f"{times[peer] / times[side]:.2f}" if times.get(side) and peer in times else "-"
            for side, peer in self._pairs
        ]
        return self._line(name, cells, speeds)

    def operations(self, by_side: Mapping[str, Mapping[str, float]]) -> list[str]:
        """The slowest come first. A dash is an operation that ggml fused otherwise on that side."""
        rows: dict[str, dict[str, float]] = defaultdict(dict)
        for side, times in by_side.items():
            for name, seconds in times.items():
                rows[name][side] = seconds
        order = sorted(rows, key=lambda name: -max(rows[name].values()))
        return [self.row(f"  {name}", rows[name]) for name in order]

    def means(self, rows: Mapping[str, Times]) -> list[str]:
        lines = []
        for tokens, target in TARGETS.items():
            for family in ("layer", "product", ""):
                group = [
                    times
                    for name, times in rows.items()
                    if name.startswith(family) and name.endswith(f"/{tokens}")
                ]
                if not group:
                    continue
                mean = {side: geometric_mean([t[side] for t in group]) for side in self._sides}
                side, peer = self._pairs[0]
                verdict = "met" if mean[peer] / mean[side] >= target else "missed"
                name = f"mean of {len(group)}, {family or '*'}/{tokens}: {target} is {verdict}"
                lines.append(self.row(name, mean))
        return lines
