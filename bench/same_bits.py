"""Check that two builds give the same bits, over thousands of small seeded calls.

    PYTHONPATH=old python bench/same_bits.py record bits.json
    PYTHONPATH=new python bench/same_bits.py compare bits.json
    PYTHONPATH=new python bench/same_bits.py compare bits.json --only 'warp*spline'
    PYTHONPATH=new python -i bench/same_bits.py show warp-17

Only the public API is called, of whichever pyinterp is importable. `--only` takes a part of a name,
with wildcards. A comparison runs on the record's device and instruction set. `show` prints a call,
and under `python -i` leaves it in `call`, its arguments in `call.arguments` and its results in
`values`.
"""

import argparse
import collections
import fnmatch
import functools
import json
import os
import sys
import warnings
from pathlib import Path


def families(on_device):
    """Each family's name, its number of calls, and the function that draws one."""
    from bits import core, signatures

    counts = {  # Plain calls, and differentiated ones.
        core.resize: (1300, 300),
        core.sample: (900, 300),
        core.warp: (1100, 400),
        core.splat: (250, 120),
        signatures.interpolate: (200, 60),
        signatures.upscale2d: (20, 10),
        signatures.grid_sample: (250, 120),
        signatures.affine_grid: (20, 20),
        signatures.conv_transpose: (60, 40),
        signatures.ndimage: (700, 120),
        signatures.onnx_resize: (250, 40),
    }
    if on_device:
        del counts[core.splat]  # It adds with atomics.
    for function, (plain, differentiated) in counts.items():
        yield function.__name__, plain, function
        with_gradients = functools.partial(function, differentiated=True)
        yield f"{function.__name__}_grad", differentiated, with_gradients
    yield "onnx_others", 60, signatures.onnx_others
    if not on_device:
        for function in (core.resize, core.sample, core.warp):
            lazily = functools.partial(core.in_chunks, operation=function)
            yield f"dask_{function.__name__}", 70, lazily


def cases(device, share=1.0):
    """Each call's key, the function that draws it, and its source of choices."""
    from bits.draw import Draw

    for family, count, make in families(device != "cpu"):
        for index in range(max(1, round(count * share))):
            yield f"{family}-{index}", make, Draw(f"{family}-{index}", device != "cpu")


def sweep(device, only, share):
    """Return the digest of each result, by names such as "warp-17 cubic uint8 masked: value"."""
    from bits.results import digest, results

    digests = {}
    for key, make, draw in cases(device, share):
        call = make(draw)
        name = " ".join([key, *draw.tags])
        if fnmatch.fnmatchcase(name, f"*{only}*"):
            digests |= {f"{name}: {k}": digest(v) for k, v in results(call, draw, device)}
    return digests


def differences(old, new):
    """Return the results that differ, by their family, their part and what differs."""
    groups = collections.defaultdict(list)
    calls = {name.partition(":")[0] for name in new}
    for name in old | new:
        before, after = old.get(name, {}), new.get(name, {})
        call, _, part = name.partition(": ")
        if before == after or call not in calls:
            continue
        fields = [key for key in before | after if before.get(key) != after.get(key)]
        if not before or not after:
            fields = ["presence"]
        elif "error" in fields:
            fields = ["error"]
        shown = [key for key in fields if key in ("error", "dtype", "shape", "order", "fill_value")]
        details = "".join(f"\n      {before.get(key)} -> {after.get(key)}" for key in shown)
        groups[name.partition("-")[0], part, ", ".join(fields)].append(call + details)
    return groups


def record(options):
    import pyinterp

    digests = sweep(options.device, options.only, options.share)
    header = {"isa": pyinterp.info()["isa"], "device": options.device, "share": options.share}
    options.file.write_text(json.dumps(header | {"only": options.only, "results": digests}))
    errors = sum("error" in result for result in digests.values())
    print(f"{len(digests)} results of {pyinterp.__path__[0]}, {errors} of them errors")


def compare(options):
    old = json.loads(options.file.read_text())
    os.environ.setdefault("PYINTERP_ISA", old["isa"])
    import pyinterp

    new = sweep(options.device or old["device"], options.only or old["only"], old["share"])
    groups = differences(old["results"], new)
    for (family, part, fields), names in groups.items():
        print(f"{family}, {part}: {len(names)} differ in {fields}")
        print(*(f"    {name}" for name in names[: options.limit]), sep="\n")
    count = sum(map(len, groups.values()))
    print(f"{count} of {len(new)} results of {pyinterp.__path__[0]} differ")
    return count == 0 and len(new) > 0


def show(options):
    from bits.results import digest, results

    for key, make, draw in cases(options.device):
        if key == options.name.split()[0]:
            call = make(draw)
            print(call)
            values = dict(results(call, draw, options.device))
            print(*(f"{part}: {digest(value)}" for part, value in values.items()), sep="\n")
            return call, values
    sys.exit(f"no call is named {options.name}")


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recording, comparing, showing = map(commands.add_parser, ("record", "compare", "show"))
    for command in (recording, comparing):
        command.add_argument("file", type=Path)
        command.add_argument("--only", default="", help="a part of the calls' names")
    for command in (recording, showing):
        command.add_argument("--device", default="cpu")
    recording.add_argument("--share", type=float, default=1.0, help="of each family's calls")
    comparing.add_argument("--device", help="by default the record's")
    comparing.add_argument("--limit", type=int, default=5, help="names to print for each kind")
    showing.add_argument("name", help="such as warp-17")
    return parser.parse_args()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    options = parse()
    if options.command == "show":
        call, values = show(options)
    elif options.command == "record":
        record(options)
    else:
        sys.exit(not compare(options))
