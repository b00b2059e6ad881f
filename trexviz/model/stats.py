"""A summary of many times."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Stats:
    """One measure of time over many inferences."""

    min_ms: float
    max_ms: float
    mean_ms: float
    median_ms: float
    percentiles: tuple[tuple[float, float], ...] = ()  # (percent, ms)

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Stats":
        """Summarise one or more samples, with the percentiles that trtexec reports."""
        import statistics

        ordered = sorted(samples)
        percentiles = tuple(
            (float(rank), ordered[len(ordered) * rank // 100]) for rank in (90, 95, 99)
        )
        mean, median = statistics.fmean(ordered), statistics.median(ordered)
        return cls(ordered[0], ordered[-1], mean, median, percentiles)
