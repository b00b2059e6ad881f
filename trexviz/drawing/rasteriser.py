"""A child process that runs resvg, which holds the GIL for seconds and cannot be interrupted.

It is run as a script, with the width and the font files as arguments: SVG in, PNG out.
"""

import re
import sys

import resvg_py

# The bundled font has Latin, Greek, Cyrillic and common signs. Other scripts need the machine's.
_OTHER_SCRIPTS = re.compile("[\u0530-\u1dff\u2600-\U0010ffff]")

if __name__ == "__main__":
    svg = sys.stdin.buffer.read().decode()
    png = resvg_py.svg_to_bytes(
        svg_string=svg,
        width=int(sys.argv[1]),
        font_files=sys.argv[2:],
        skip_system_fonts=not _OTHER_SCRIPTS.search(svg),
    )
    sys.stdout.buffer.write(bytes(png))
