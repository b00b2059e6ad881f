"""What is known about a build besides its layers: version, device, options and latency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trexviz.model.run import TrtexecRun


@dataclass(frozen=True, slots=True)
class Device:
    """The GPU that an engine was built or timed on."""

    name: str | None = None
    compute_capability: str | None = None  # "8.6"
    sm_count: int | None = None
    memory_bytes: int | None = None
    bus_bits: int | None = None
    compute_clock_ghz: float | None = None
    memory_clock_ghz: float | None = None

    @property
    def peak_bytes_per_second(self) -> float | None:
        """The memory's peak bandwidth: two transfers in each clock, over the whole bus."""
        if not self.bus_bits or not self.memory_clock_ghz:
            return None
        return 2 * self.memory_clock_ghz * 1e9 * self.bus_bits / 8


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


@dataclass(frozen=True, slots=True)
class BuildFacts:
    """Facts from logs, metadata files and latency samples. Unknown is None."""

    tensorrt_version: str | None = None  # "10.5.0"
    device: Device = Device()
    gpu_compute: Stats | None = None
    latency: Stats | None = None  # With data transfers, where they were on.
    enqueue: Stats | None = None
    throughput_qps: float | None = None
    compute_samples_ms: tuple[float, ...] = ()  # GPU time of each inference, in order.
    options: Mapping[str, str] = field(default_factory=dict)  # trtexec's own "Key: value" pairs.
    runs: tuple["TrtexecRun", ...] = ()  # Every run of every log.
    # Those of them that built or ran this engine, oldest first. The fields above are theirs.
    engine_runs: tuple["TrtexecRun", ...] = ()
    conflicts: tuple[str, ...] = ()  # Where the files disagree, and what was left out for that.

    @property
    def build_run(self) -> "TrtexecRun | None":
        """The run that built the engine."""
        return next((run for run in reversed(self.engine_runs) if run.builds), None)

    @property
    def timing_run(self) -> "TrtexecRun | None":
        """The run that the GPU time is from, or else the last that ran the engine."""
        timed = [run for run in self.engine_runs if run.gpu_compute]
        ran = timed or [run for run in self.engine_runs if run.input_shapes or run.run_options]
        return ran[-1] if ran else None

    @property
    def timed_opt_profile(self) -> str:
        """The optimization profile that trtexec ran, as it spells it: "0" unless it says."""
        flag = self.timing_run.flag("useProfile") if self.timing_run else None
        return self.options.get("Optimization Profile Index") or flag or "0"

    @property
    def major_version(self) -> int | None:
        """10 for TensorRT 10.5.0."""
        return major_of(self.tensorrt_version)


def major_of(version: str | None) -> int | None:
    """The first number of a version."""
    major = (version or "").partition(".")[0]
    return int(major) if major.isdecimal() else None
