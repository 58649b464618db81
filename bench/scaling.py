"""Check that resizing 1 GB needs no copy of it, and that time grows in proportion to the data.

Each case runs in fresh processes, at full size and at a tenth of it. The run fails if peak
resident memory, beyond input and output, is over the limit. Needs Linux and 4 GB of memory.
"""

import argparse
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from harness.processes import configure_children, in_fresh_process
from harness.records import Array
from harness.tables import describe_machine, markdown_table
from harness.timing import call_times

import pyinterp

MB = 10**6
LIMIT_BYTES = 16 * MB
LARGE_SAMPLES = 640**3  # 1.05 GB of float32
SMALL_SAMPLES = LARGE_SAMPLES // 10  # still three times a 32 MB cache

Prepared = tuple[Array, Callable[[], Array]]
"""The array that a call reads, and the call."""


def cube(samples: float) -> tuple[int, int, int]:
    side = round(samples ** (1 / 3))
    return side, side, side


def noise(shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(0).random(shape, np.float32)


def shrink(samples: int, mode: str = "linear") -> Prepared:
    x = noise(cube(samples))
    return x, lambda: pyinterp.resize(x, scale=0.4, mode=mode)


def enlarge(samples: int) -> Prepared:
    x = noise(cube(samples / 1.5**3))
    return x, lambda: pyinterp.resize(x, cube(samples))


def shrink_foreign_layout(samples: int) -> Prepared:
    depth, height, width = cube(samples)
    x = noise((depth, height, 2 * width)).byteswap(inplace=True).view(">f4")[::-1, :, ::2]
    return x, lambda: pyinterp.resize(x, scale=0.4)


def record_shrink(samples: int) -> Prepared:
    x = noise(cube(samples))
    return x, lambda: pyinterp.vjp(partial(pyinterp.resize, scale=0.4), x)[0]


def pull_back_shrink(samples: int) -> Prepared:
    y, pullback = pyinterp.vjp(partial(pyinterp.resize, scale=0.4), noise(cube(samples)))
    output_gradient = noise(y.shape)
    return output_gradient, lambda: pullback(output_gradient)[0]


def shrink_to_8_cubed(samples: int) -> Prepared:
    x = noise(cube(samples))
    return x, lambda: pyinterp.resize(x, (8, 8, 8))


def shrink_signal(samples: int) -> Prepared:
    x = noise((samples,))
    # An irrational scale, so that the weights have no short period to be stored once.
    return x, lambda: pyinterp.resize(x, scale=1 / np.e)


CASES: dict[str, Callable[[int], Prepared]] = {
    "shrink, antialiased": shrink,
    "enlarge to 1 GB": enlarge,
    "shrink, Lanczos": partial(shrink, mode="lanczos3"),
    "shrink, big-endian and strided": shrink_foreign_layout,
    "shrink, forward under vjp": record_shrink,
    "shrink, backward": pull_back_shrink,
    "shrink to 8 cubed": shrink_to_8_cubed,
    "1-D signal": shrink_signal,
}


@dataclass(frozen=True)
class Cost:
    extra_bytes: int
    seconds_per_byte: float


def peak_resident_bytes() -> int:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024


def measure(case: str, samples: int) -> Cost:
    source, call = CASES[case](samples)
    # Lower the peak to the present size, or the preparation's peak would hide the call's.
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_resident_bytes()
    output_bytes = call().nbytes
    extra_bytes = max(0, peak_resident_bytes() - before - output_bytes)
    seconds = min(call_times(call, min_calls=2, min_seconds=0.5))
    return Cost(extra_bytes, seconds / (source.nbytes + output_bytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2, help="default: 2")
    configure_children(parser.parse_args().threads)

    rows, over_limit = [], []
    for case in CASES:
        print(case, file=sys.stderr)
        small = in_fresh_process(measure, case, SMALL_SAMPLES)
        large = in_fresh_process(measure, case, LARGE_SAMPLES)
        extra_bytes = max(small.extra_bytes, large.extra_bytes)
        if extra_bytes > LIMIT_BYTES:
            over_limit.append(case)
        rows.append(
            [
                case,
                f"{extra_bytes / MB:.1f}",
                f"{small.seconds_per_byte * 1e9:.3f}",
                f"{large.seconds_per_byte * 1e9:.3f}",
                f"{large.seconds_per_byte / small.seconds_per_byte:.2f}",
            ]
        )

    header = ["Case", "Extra memory, MB", "ns/byte at 0.1 GB", "ns/byte at 1 GB", "Ratio"]
    print(markdown_table(header, rows), in_fresh_process(describe_machine), sep="\n\n")
    if over_limit:
        sys.exit(f"Over the limit of {LIMIT_BYTES // MB} MB: {'; '.join(over_limit)}")
    print(f"\nEvery case is within the limit of {LIMIT_BYTES // MB} MB.")


if __name__ == "__main__":
    main()
