"""``trexviz draw``: export, with the flags of trex's command of that name."""

import argparse

from trexviz.cli.export import export
from trexviz.cli.input_flags import add_reading_arguments
from trexviz.drawing.view import View
from trexviz.support.errors import InputError
from trexviz.support.formatting import quoted

_SWITCHES = (
    ("--display_regions", "-dr", "draw tensors as nodes"),
    ("--display_region_names", "-drn", "show tensor names"),
    ("--display_constant", "-dc", "show constants, weights and other free plumbing"),
    ("--no_layer_names", "-no_ln", "leave out layer names"),
    ("--display_metadata", "-dm", "list each layer's source nodes"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="the layer file; INPUT.svg is written")
    parser.add_argument("--profiling_json", "-pj", metavar="FILE", help="the profile")
    parser.add_argument("--output_format", "-of", choices=("svg", "png", "dot"), default="svg")
    for long, short, text in _SWITCHES:
        parser.add_argument(long, short, action="store_true", help=text)
    parser.add_argument(
        "--query",
        "-q",
        default="",
        metavar="REGEX",
        help="only layers whose name or metadata match",
    )
    parser.add_argument("--beam", "-b", metavar="NAME,RADIUS", help="only a layer's neighbourhood")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Write INPUT.svg, or the chosen format. As in trex, nothing is folded."""
    focus, _, radius = (args.beam or ",0").rpartition(",")  # A name can hold commas.
    if args.beam and not (focus and radius.strip().isdecimal()):
        raise InputError(f"{quoted(args.beam)} is not a valid beam.", "Give NAME,RADIUS: conv1,2")
    view = View(
        fold="off",
        plumbing=args.display_constant,
        weights=args.display_constant,
        tensor_nodes=args.display_regions,
        tensor_names=args.display_region_names,
        no_layer_names=args.no_layer_names,
        source_nodes=args.display_metadata,
        query=args.query,
        focus=focus,
        radius=int(radius),
    )
    inputs = list(filter(None, (args.input, args.profiling_json)))
    stem = args.input.rstrip("/\\")
    return export(args, inputs, f"{stem}.{args.output_format}", view)
