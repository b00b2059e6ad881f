"""A summary of many times."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Stats(NamedTuple):
    """One measure of time over many inferences."""

    min_ms: float
    max_ms: float
    mean_ms: float
    median_ms: float
    percentiles: tuple[tuple[float, float], ...] = ()  # (percent, ms)

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Stats":
        """Summarise one or more samples, with the percentiles that trtexec reports."""
        ordered = sorted(samples)
        percentiles = tuple(
            (float(rank), ordered[len(ordered) * rank // 100]) for rank in (90, 95, 99)
        )
        return cls(ordered[0], ordered[-1], *mean_and_median(ordered), percentiles)


def mean_and_median(samples: Sequence[float]) -> tuple[float, float]:
    """Of one or more samples. Importing ``statistics`` would cost more than a whole profile's."""
    ordered, middle = sorted(samples), len(samples) // 2
    return math.fsum(ordered) / len(ordered), (ordered[middle] + ordered[~middle]) / 2
