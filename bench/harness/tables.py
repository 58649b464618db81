"""Markdown tables, and the line that says where they were measured."""

import re
from collections.abc import Sequence
from pathlib import Path


def markdown_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], ragged: bool = False
) -> str:
    """Padded, so that it also reads in a terminal. `ragged` leaves a long last column unpadded."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    if ragged:
        widths[-1] = len(header[-1])
    rule = ["-" * width for width in widths]
    lines = (" | ".join(map(str.ljust, row, widths)) for row in (header, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)


def describe_machine() -> str:
    """The CPU and how pyinterp uses it. Loads pyinterp, so call it after the measurements."""
    import pyinterp

    info = pyinterp.info()
    # Arm kernels list no model name.
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = model[1] if model else "Unnamed CPU"
    return f"{cpu}, {info['isa']}, threads: {info['threads']}, pyinterp {info['version']}"
