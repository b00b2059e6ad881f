"""Write the samples, or a transformer of any depth: ``python -m samples.generate --help``."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from samples.detector import detector
from samples.files import write_engine, write_run
from samples.quantized import quantized
from samples.transformer import LAYERS_OUTSIDE_BLOCKS, LAYERS_PER_BLOCK, transformer


def write_samples(root: str | Path) -> list[Path]:
    """Write each committed sample into a folder of its own."""
    networks = {
        "detector": detector(),
        "quantized-before": quantized(residuals_quantized=False),
        "quantized-after": quantized(residuals_quantized=True, seed=1),
        "transformer": transformer(LAYERS_OUTSIDE_BLOCKS + 12 * LAYERS_PER_BLOCK),
    }
    folders = []
    for name, net in networks.items():
        folders.append(write_engine(Path(root, name), net))
        write_run(folders[-1], net)
    return folders


def write_transformer(folder: str | Path, *, layers: int, **options: Any) -> Path:
    """Write graph.json and profile.json, and return the folder. ``transformer`` has the options."""
    return write_engine(Path(folder), transformer(layers, **options))


def main(argv: Sequence[str] | None = None) -> None:
    """With no command, write the committed samples again."""
    parser = argparse.ArgumentParser(prog="python -m samples.generate", description=main.__doc__)
    commands = parser.add_subparsers(dest="command")
    add = commands.add_parser("transformer", help="write a transformer of any depth").add_argument
    add("folder")
    add("--layers", type=int, required=True, help="about this many layers")
    add("--irregular", action="store_true", help="add or drop a kernel in a tenth of the blocks")
    add("--no-hubs", dest="hubs", action="store_false", help="no mask or rotary tensors")
    add("--fp32-block", type=int, metavar="N", help="run block N in FP32")
    add("--slow-block", type=int, metavar="N", help="make block N three times slower")
    add("--extra-copy-block", type=int, metavar="N", help="give block N a move-only kernel more")
    add("--seed", type=int, default=0)
    options = vars(parser.parse_args(argv))
    try:
        one = options.pop("command")
        folders = [write_transformer(**options)] if one else write_samples(Path(__file__).parent)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    print(*folders, sep="\n")


if __name__ == "__main__":
    main()
