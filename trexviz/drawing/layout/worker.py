"""A child process that runs pygraphviz, which holds the GIL and can be stopped only by a kill.

It is run as a script, and answers each line of DOT with a line of x coordinates.
"""

import re
import signal
import sys

_ORPHAN_SECONDS = 60


def x_coordinates(plain: str) -> str:
    """The nodes' names and x in inches, from Graphviz's ``plain`` output, on one line."""
    return " ".join(re.findall(r"\nnode (\S+ \S+)", plain))


def main() -> None:
    """Serve until standard input closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from pygraphviz import AGraph

    print("ready", flush=True)
    for dot in sys.stdin:
        if hasattr(signal, "alarm"):  # End even if the parent was killed and cannot end us.
            signal.alarm(_ORPHAN_SECONDS)
        graph = AGraph(string=dot)
        print(x_coordinates(graph.draw(format="plain", prog="dot").decode()), flush=True)
        graph.close()


if __name__ == "__main__":
    main()
