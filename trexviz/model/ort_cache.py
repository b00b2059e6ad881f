"""What ONNX Runtime's engine cache says of its engines."""

from typing import NamedTuple


class CacheName(NamedTuple):
    """What a cached file's name says."""

    stem: str  # Shared by an engine and its .profile.
    model: str  # The graph's name, or trt_engine_cache_prefix.
    hash: str
    subgraph: int
    precisions: tuple[str, ...]  # Those allowed besides the model's own.
    dla_core: int | None
    architecture: str | None  # "86", or "80+" for a hardware-compatible engine.
    is_profile: bool
    is_stripped: bool


class DimensionRange(NamedTuple):
    """The range of one dynamic dimension of one input."""

    input: str
    dimension: int
    opt_profile: int
    min: int
    opt: int | None  # Old caches do not store it.
    max: int
