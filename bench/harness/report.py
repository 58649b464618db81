"""The race's results as text."""

import statistics
from collections.abc import Mapping, Sequence
from importlib import metadata

from .floor import FLOORS
from .records import OURS, Times, Workload
from .rounds import fastest_peer
from .tables import markdown_table

IMPORT_NAMES = {
    "NumPy": "numpy",
    "PyTorch": "torch",
    "OpenCV": "cv2",
    "ONNX Runtime": "onnxruntime",
    "Pillow": "PIL",
    "cykooz.resizer (fast_image_resize)": "cykooz_resizer",
    "SciPy": "scipy",
}


def standings(workloads: Sequence[Workload], times: Times) -> str:
    rows, ratios = [], {}
    for workload in workloads:
        ours = best_seconds(workload, OURS, times)
        peer = fastest_peer(workload.name, times)
        ratio = times[peer] / ours
        ratios[workload.name] = ratio
        rows.append(
            [
                workload.name,
                milliseconds(ours),
                peer.library,
                milliseconds(times[peer]),
                f"{ratio:.2f}x",
                "" if workload.target is None else f"{workload.target:g}x",
                milliseconds(floor_seconds(workload, times)),
            ]
        )
    header = ["Workload", "Ours, ms", "Fastest peer", "Peer, ms", "Ratio", "Target", "Floor, ms"]
    families = dict.fromkeys(workload.family for workload in workloads)
    summaries = [family_summary(family, workloads, ratios) for family in families]
    return "\n\n".join([markdown_table(header, rows), *summaries])


def family_summary(family: str, workloads: Sequence[Workload], ratios: Mapping[str, float]) -> str:
    members = [workload for workload in workloads if workload.family == family]
    met = [ratios[member.name] >= member.target for member in members if member.target is not None]
    summary = f"{family}: {sum(met)} of {len(met)} targets met"
    if averaged := [ratios[member.name] for member in members if member.in_mean]:
        summary += f", geometric mean {statistics.geometric_mean(averaged):.2f}x"
        if left_out := [member.name for member in members if not member.in_mean]:
            summary += f" (without {', '.join(left_out)})"
    return summary + "."


def our_times(workloads: Sequence[Workload], times: Times) -> str:
    rows = [[w.name, milliseconds(best_seconds(w, OURS, times))] for w in workloads]
    return markdown_table(["Workload", "Ours, ms"], rows)


def every_form(workloads: Sequence[Workload], times: Times) -> str:
    rows = [
        [entry.workload, entry.library, entry.form, milliseconds(times[entry])]
        for workload in workloads
        for entry in sorted(times, key=times.__getitem__)
        if entry.workload == workload.name
    ]
    return markdown_table(["Workload", "Library", "Form", "ms"], rows)


def peer_versions() -> str:
    # OpenCV and ONNX Runtime are each published under several distribution names.
    distributions = metadata.packages_distributions()
    return ", ".join(
        f"{name} {metadata.version(distributions[module][0])}"
        for name, module in IMPORT_NAMES.items()
    )


def best_seconds(workload: Workload, library: str, times: Times) -> float:
    return min(t for e, t in times.items() if (e.workload, e.library) == (workload.name, library))


def floor_seconds(workload: Workload, times: Times) -> float:
    floors = {e.library for e in times if e.workload == workload.name and e.library in FLOORS}
    return max(best_seconds(workload, floor, times) for floor in floors)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"
