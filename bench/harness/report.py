"""The race's results as text."""

import statistics
from collections.abc import Mapping, Sequence
from importlib import metadata

from .floor import FLOOR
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
                f"{workload.target:g}x",
                milliseconds(best_seconds(workload, FLOOR, times)),
            ]
        )
    header = ["Workload", "Ours, ms", "Fastest peer", "Peer, ms", "Ratio", "Target", "Floor, ms"]
    families = dict.fromkeys(workload.family for workload in workloads)
    summaries = [family_summary(family, workloads, ratios) for family in families]
    return "\n\n".join([markdown_table(header, rows), *summaries])


def family_summary(family: str, workloads: Sequence[Workload], ratios: Mapping[str, float]) -> str:
    members = [workload for workload in workloads if workload.family == family]
    targets_met = sum(ratios[member.name] >= member.target for member in members)
    summary = f"{family}: {targets_met} of {len(members)} targets met"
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


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"
