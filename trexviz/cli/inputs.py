"""The arguments that name an engine's files, shared by the commands that load one."""

import argparse
import os
from collections.abc import Sequence

from trexviz.analysis.analysis import Analysis
from trexviz.capture.compile_options import DEFAULT_TARGET, CompileOptions
from trexviz.cli.values import input_shapes
from trexviz.readers.load import Build, read_build
from trexviz.render.progress import working
from trexviz.support.streams import note


def add_input_arguments(parser: argparse.ArgumentParser, nargs: str = "+") -> None:
    """Add INPUT and the flags that say how to read it."""
    parser.add_argument(
        "inputs",
        nargs=nargs,
        metavar="INPUT",
        help="layer file, profile, log, ONNX model or folder, in any order; - for standard input",
    )
    add_reading_arguments(parser)


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how to read the inputs."""
    parser.add_argument(
        "--no-siblings", action="store_true", help="do not look for files beside a layer file"
    )
    parser.add_argument(
        "--opt-profile", type=int, metavar="N", help="the optimization profile (default: 0)"
    )
    add_compile_arguments(parser)


def add_compile_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say what to compile a model for."""
    add = parser.add_argument_group(
        "compiling an ONNX model that comes with no engine"
    ).add_argument
    add("--target", default=DEFAULT_TARGET, metavar="SM", help="the GPU (default: %(default)s)")
    add("--shapes", type=input_shapes, default={}, help="of dynamic inputs, like x:8x3x224x224")


def compile_options(args: argparse.Namespace) -> CompileOptions:
    """What those flags say."""
    return CompileOptions(args.target, args.shapes)


def read_inputs(args: argparse.Namespace, paths: Sequence[str]) -> Build:
    """Read the files of one build. A model with no engine is compiled."""
    with working("Reading"):
        build = read_build(paths, siblings=not args.no_siblings)
    options = compile_options(args)
    if build.is_model_only:
        from trexviz.capture.compile import compile_build

        return compile_build(build, options)
    if options != CompileOptions():
        note(f"Note: {build.name} is already built, so --target and --shapes do not apply to it.")
    return build


def load_analysis(args: argparse.Namespace, paths: Sequence[str] | None = None) -> Analysis:
    """Load the inputs, and say on stderr which files were read and what to know about them."""
    analysis = Analysis(read_inputs(args, paths or args.inputs).engine(args.opt_profile))
    announce(analysis)
    return analysis


def announce(analysis: Analysis, side: str = "") -> None:
    """Say which files were read, and print the notes. A comparison names the ``side``."""
    read, remark = (f"Read {side}:", f"Note, {side}:") if side else ("Read", "Note:")
    note(f"{read} {_by_folder(analysis.engine.files)}")
    for text in analysis.notes:
        note(f"{remark} {text}")
    if analysis.engine.opt_profiles[1:]:
        note(f"{remark} --opt-profile N chooses another optimization profile.")


def _by_folder(files: Sequence[str]) -> str:
    """``runs/a: graph.json, profile.json; other/run.log``."""
    folders: dict[str, list[str]] = {}
    for file in files:
        folders.setdefault(os.path.dirname(file), []).append(file)
    return "; ".join(
        f"{folder}: {', '.join(map(os.path.basename, held))}"
        if folder and held[1:]
        else ", ".join(held)
        for folder, held in folders.items()
    )
