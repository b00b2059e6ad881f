"""Whether a text may be from trtexec, without the cost of importing the readers of its logs."""

STAMP = r"\[\d\d?/\d\d?/\d{4}-\d\d?:\d\d:\d\d\] ?"
LAYER_LIST_HEADING = "Engine Layer Information:"
# What shows that text with no banner, such as an excerpt from a bug report, is from trtexec.
HEADINGS = (
    "=== Model Options ===",
    "=== Device Information ===",
    "=== Performance summary ===",
    "=== Profile (",
    "GPU Compute Time: min = ",
)


def may_be_log(text: str) -> bool:
    """Whether a text holds anything that the readers of logs look for."""
    return any(mark in text for mark in ("TensorRT.trtexec", LAYER_LIST_HEADING, *HEADINGS))
