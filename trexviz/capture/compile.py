"""Build an ONNX model with TensorRT-RTX, which needs no GPU, in a child process."""

import json
import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from trexviz.capture import compile_checks as checks
from trexviz.capture.compile_failure import compile_error
from trexviz.capture.compile_options import CompileOptions
from trexviz.capture.folder import GRAPH, keep_log, whole_folder
from trexviz.capture.process import python_child, run_logged
from trexviz.model.contents import Contents
from trexviz.model.network import Network
from trexviz.readers.identify import read_data, read_file
from trexviz.readers.input_file import source_name
from trexviz.readers.load import Build
from trexviz.readers.merge_facts import merge_facts
from trexviz.readers.times.metadata import COMPILE_VERSION, COMPILE_VERSION_KEY
from trexviz.support.errors import CaptureError, InputError, OutputError
from trexviz.support.files import refuse_to_replace
from trexviz.support.formatting import listing
from trexviz.support.streams import note
from trexviz.trt.commands import shapes_spec

LOG, OUTLINE, METADATA = "compile.log", "compile.onnx", "compile.metadata.json"


def compile_to_folder(path: str | Path, folder: str | Path, options: CompileOptions) -> Build:
    """Leave the log, its facts and the model without its weights: all three, or none."""
    if os.path.exists(os.path.join(folder, GRAPH)):
        raise OutputError(
            f"{folder}: holds another engine's {GRAPH}.", "Choose a folder of its own with -o."
        )
    refuse_to_replace(os.path.join(folder, OUTLINE), [str(path)])
    with whole_folder(folder, (LOG, OUTLINE, METADATA)) as scratch:
        compiled = _compile_file(
            source_name(path), cache(partial(read_file, path)), scratch, options
        )
        (scratch / OUTLINE).write_bytes(_network_of(compiled).outline)
    return Build(Path(os.path.abspath(folder)).name, (compiled,))


def compile_build(build: Build, options: CompileOptions) -> Build:
    """Give an engine to a lone model that the user named by its path. Nothing is left on disk."""
    model, *others = build.parts
    if others:
        raise InputError(
            f"{listing([part.source for part in build.parts], 3)}: models, and no engine.",
            "Pass one of them to compile it, or two to `trexviz compare`.",
        )
    with tempfile.TemporaryDirectory(prefix="trexviz-") as scratch:
        return _named_for(_compile_file(model.source, lambda: model, Path(scratch), options))


def compile_upload(data: bytes, source: str, options: CompileOptions) -> Build:
    """Compile a model from its bytes. One that names any other file is refused."""
    network = _network_of(read_data(data, source))
    checks.check_self_contained(network, source)
    with tempfile.TemporaryDirectory(prefix="trexviz-") as scratch:
        copy = Path(scratch, "upload.onnx")
        copy.write_bytes(data)
        checks.check_plain_file(copy, source)
        checks.check_shapes(network, source, options.shapes)
        return _named_for(_compile(source, lambda: network, copy, Path(scratch), options))


def _named_for(compiled: Contents) -> Build:
    path = Path(compiled.source)
    return Build((path.stem == "model" and path.parent.name) or path.stem, (compiled,))


def _network_of(model: Contents) -> Network:
    if model.network is None:
        raise InputError(
            f"{model.source}: this is not an ONNX model, so it cannot be compiled.",
            "An engine's own files open as they are: trexviz summary FILE",
        )
    return model.network


def _compile_file(
    source: str, read: Callable[[], Contents], scratch: Path, options: CompileOptions
) -> Contents:
    path = Path(os.path.abspath(source))

    def checked() -> Network:
        network = _network_of(read())
        checks.check_plain_file(path, source)
        checks.check_weights(network, source)
        checks.check_shapes(network, source, options.shapes)
        return network

    if not checks.can_start_unchecked(path):
        checked()
    return _compile(source, checked, path, scratch, options)


def _compile(
    source: str, network: Callable[[], Network], path: Path, scratch: Path, options: CompileOptions
) -> Contents:
    """Write the log and the metadata, and return all that they and the model say as one part."""
    target = f"sm{options.capability.replace('.', '')}"
    checks.check_compiler(source)
    log, report_file = scratch / LOG, scratch / "report"
    job = {
        "model": str(path),
        "target": target,
        "shapes": dict(options.shapes),
        "report": str(report_file),
    }
    note(f"Compiling {source} for {target}")
    status = run_logged(python_child("compile_child", job), log, meanwhile=network)
    report = json.loads(report_file.read_text()) if report_file.exists() else {}
    if status != 0:
        raise compile_error(source, network(), report, status, log)
    metadata = {
        COMPILE_VERSION_KEY: COMPILE_VERSION,
        "tensorrt_version": report["version"],
        "device_information": {"Compute Capability": options.capability},
        "model": network().file,
        "shapes": shapes_spec(options.shapes.items()),
    }
    (scratch / METADATA).write_text(json.dumps(metadata, indent=1) + "\n")
    built, described = _read_log(log, source), read_file(scratch / METADATA)
    facts = merge_facts([part.facts for part in (built, described) if part.facts])
    return built._replace(source=source, facts=facts, network=network())


def _read_log(log: Path, source: str) -> Contents:
    try:
        built = read_file(log, "utf-8")
        if built.layers:
            return built
        reason = "it lists no layers"
    except InputError as error:
        reason = error.message.removeprefix(f"{log}: ").rstrip(".")
    raise CaptureError(
        f"{source}: it was built, but the log cannot be used: {reason}.", keep_log(log)
    )
