"""How long `import pyinterp` takes."""

import statistics
import subprocess
import sys

RUNS = 11
PROGRAM = """
import time, numpy
start = time.perf_counter()
import pyinterp
print(time.perf_counter() - start)
"""


def import_seconds() -> float:
    """The median over new interpreters that have already loaded NumPy."""
    command = [sys.executable, "-c", PROGRAM]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(RUNS))
