"""Advice that fits the engine: TensorRT 11 takes types from the model and has no flags for them."""

import re
from enum import Enum
from typing import NamedTuple

from trexviz.model.engine import Engine
from trexviz.model.tensor import Precision


class Typing(Enum):
    """Who chooses the precisions."""

    FLAGS = "the builder, within its precision flags"
    MODEL = "the model"  # TensorRT 11, or a strongly typed build of an earlier version.
    UNKNOWN = "unknown"


class Dialect(NamedTuple):
    """What is known of the TensorRT that built an engine."""

    typing: Typing
    eleven: bool | None  # Whether it is 11 or later.
    has_fp16: bool  # The build allowed FP16 already, so advising the flag would be no help.

    def by_typing(self, flags: str, model: str) -> str:
        """Choose between advice that uses precision flags and advice that edits the model."""
        return _choose({Typing.FLAGS: False, Typing.MODEL: True}.get(self.typing), flags, model)

    def to_fp16(self, subject: str) -> str:
        """How to make some FP32 layers run in FP16."""
        unpin = f"any --layerPrecisions or Cast that holds {subject} in FP32."
        return self.by_typing(
            f"Remove {unpin}" if self.has_fp16 else f"Build with --fp16, and remove {unpin}",
            f"Edit the types and Cast nodes in the model, to give {subject} FP16 inputs.",
        )

    def by_version(self, before: str, since: str) -> str:
        """Choose between the spellings before and since TensorRT 11."""
        return _choose(self.eleven, before, since)


def dialect_of(engine: Engine) -> Dialect:
    """Use the version where a file gives it, else signs that only earlier versions leave."""
    precision = engine.facts.options.get("Precision", "")
    eleven = None
    if engine.major_version is not None:
        eleven = engine.major_version >= 11
    elif re.match(r"FP32\+", precision) or _has_old_keys(engine):
        eleven = False
    typing = Typing.UNKNOWN if eleven is None else Typing.FLAGS
    if eleven or "strongly" in precision.lower():
        typing = Typing.MODEL
    has_fp16 = "FP16" in precision or any(
        use.precision is Precision.FP16 for layer in engine.layers for use in layer.outputs
    )
    return Dialect(typing, eleven, has_fp16)


def _has_old_keys(engine: Engine) -> bool:
    for layer in engine.layers:
        records = layer.raw.get("Outputs")
        if isinstance(records, list) and records and isinstance(records[0], dict):
            return "Format/Datatype" in records[0]
    return False


def _choose(is_second: bool | None, first: str, second: str) -> str:
    if is_second is None:
        return f"Before TensorRT 11: {first} From TensorRT 11: {second}"
    return second if is_second else first
