"""Sampling and warping, forward and backward: the records."""

from dataclasses import replace

from harness.records import OURS, Entrant, Workload

from . import image_peers, ours, tensor_peers
from .job import OBLIQUE_TURNS, SampleJob, Turn, WarpJob

FAMILY = "sample"

# Peers hold positions in float32, which is off by 1e-4 of a pixel and more on long axes.
FLOAT_TOLERANCE = 1e-3
# One level: a value near a half may round either way.
UINT8_TOLERANCE = 1.5 / 200

PEERS: dict[str, Entrant] = {
    "PyTorch": tensor_peers.pytorch,
    "OpenCV": image_peers.opencv,
    "ONNX Runtime": tensor_peers.onnx_runtime,
    "SciPy": image_peers.scipy,
}


def forward(name: str, job: SampleJob, target: float) -> Workload:
    entrants = {OURS: ours.grid_sample, **PEERS}
    bytes_moved = 2 * job.data_bytes + job.grid_bytes
    return Workload(FAMILY, name, job, entrants, target, bytes_moved, FLOAT_TOLERANCE)


def backward(name: str, job: SampleJob, target: float) -> Workload:
    entrants = {OURS: ours.pullback, "PyTorch": tensor_peers.pytorch_pullback}
    # Both inputs, their gradients and the output's gradient.
    bytes_moved = 3 * job.data_bytes + 2 * job.grid_bytes
    return Workload(FAMILY, name, job, entrants, target, bytes_moved, FLOAT_TOLERANCE)


def warp(name: str, job: WarpJob, target: float) -> Workload:
    entrants = {OURS: ours.warp, **PEERS}
    tolerance = UINT8_TOLERANCE if job.dtype == "uint8" else FLOAT_TOLERANCE
    return Workload(FAMILY, name, job, entrants, target, 2 * job.data_bytes, tolerance)


IMAGES = SampleJob((8, 3, 256, 256))
FEATURES = SampleJob((2, 64, 96, 96))
CUBIC = SampleJob((1, 3, 720, 1280), "cubic")
VOLUME = SampleJob((1, 1, 128, 128, 128), padding="border")
TURNED_IMAGE = WarpJob(
    (1, 3, 1080, 1920), dtype="uint8", channels_last=True, turns=(Turn(17, (0, 1)),)
)
TURNED_VOLUME = WarpJob((1, 1, 128, 128, 128), turns=OBLIQUE_TURNS)

# Neighbouring outputs read from places far apart in memory.
WORST_CASES = [
    forward("sample-random", replace(IMAGES, deformation="random"), target=1),
    warp("warp-image-89", replace(TURNED_IMAGE, turns=(Turn(89, (0, 1)),)), target=1),
    warp("warp-volume-89", replace(TURNED_VOLUME, turns=(Turn(89, (0, 2)),)), target=1),
]

WORKLOADS = [
    forward("sample-images", IMAGES, target=3),
    forward("sample-features", FEATURES, target=3),
    forward("sample-features-nhwc", replace(FEATURES, channels_last=True), target=5),
    forward("sample-cubic", CUBIC, target=2.5),
    forward("sample-volume", VOLUME, target=10),
    backward("sample-back-images", IMAGES, target=4),
    backward("sample-back-volume", VOLUME, target=5),
    warp("warp-image", TURNED_IMAGE, target=1.5),
    warp("warp-volume", TURNED_VOLUME, target=25),
    *(replace(workload, in_mean=False) for workload in WORST_CASES),
]
