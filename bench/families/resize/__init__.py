"""Resizing, forward and backward: the records."""

from functools import partial

from harness.records import OURS, Entrant, Workload

from . import image_peers, ours, tensor_peers
from .job import ResizeJob

FAMILY = "resize"

# Peers hold positions in float32, which is off by 1e-4 of a pixel and more on long axes.
FLOAT_TOLERANCE = 1e-3
# Two levels: peers round their weights, and round again between passes.
UINT8_TOLERANCE = 2.5 / 200

PEERS: dict[str, Entrant] = {
    "PyTorch": tensor_peers.pytorch,
    "OpenCV": image_peers.opencv,
    "ONNX Runtime": tensor_peers.onnx_runtime,
    "Pillow": image_peers.pillow,
    "fast_image_resize": image_peers.fast_image_resize,
    "SciPy": image_peers.scipy,
}


def forward(name: str, job: ResizeJob, target: float) -> Workload:
    entrants = {OURS: ours.interpolate, **PEERS}
    return Workload(FAMILY, name, job, entrants, target, job.bytes_moved, FLOAT_TOLERANCE)


def image(name: str, job: ResizeJob, target: float) -> Workload:
    entrants = {OURS: ours.resize_image, **PEERS}
    return Workload(FAMILY, name, job, entrants, target, job.bytes_moved, UINT8_TOLERANCE)


def backward(name: str, job: ResizeJob, target: float) -> Workload:
    entrants = {OURS: ours.pullback, "PyTorch": tensor_peers.pytorch_pullback}
    return Workload(FAMILY, name, job, entrants, target, job.bytes_moved, FLOAT_TOLERANCE)


DECODER = ResizeJob((8, 64, 56, 56), (112, 112), "linear")
DECODER_NHWC = ResizeJob((8, 64, 56, 56), (112, 112), "linear", channels_last=True)
NEAREST = ResizeJob((8, 64, 56, 56), (112, 112), "nearest")
CUBIC = ResizeJob((1, 3, 512, 512), (1200, 1200), "cubic")
SHRINK = ResizeJob((1, 3, 1080, 1920), (360, 640), "cubic", antialias=True)
VOLUME = ResizeJob((1, 1, 128, 128, 128), (192, 192, 192), "linear")
FLOAT64 = ResizeJob((1, 1, 1024, 1024), (1500, 1500), "linear", dtype="float64")
SIGNAL = ResizeJob((16, 32, 4000), (11025,), "linear")
TINY = ResizeJob((1, 3, 16, 16), (32, 32), "linear")

rgb_job = partial(ResizeJob, dtype="uint8", channels_last=True)
THUMBNAIL = rgb_job((1, 3, 1080, 1920), (224, 224), "linear", antialias=True)
LANCZOS = rgb_job((1, 3, 2160, 3840), (900, 1600), "lanczos3", antialias=True)
VIDEO = rgb_job((1, 3, 1080, 1920), (720, 1280), "linear")

WORKLOADS = [
    forward("resize-decoder", DECODER, target=5),
    forward("resize-decoder-nhwc", DECODER_NHWC, target=1.8),
    forward("resize-nearest", NEAREST, target=2.5),
    forward("resize-cubic", CUBIC, target=2),
    forward("resize-shrink", SHRINK, target=6),
    forward("resize-volume", VOLUME, target=10),
    forward("resize-f64", FLOAT64, target=1.5),
    forward("resize-signal", SIGNAL, target=3),
    forward("resize-tiny", TINY, target=2),
    image("image-thumbnail", THUMBNAIL, target=1.3),
    image("image-lanczos", LANCZOS, target=1.2),
    image("image-video", VIDEO, target=1.3),
    backward("resize-back-decoder", DECODER, target=15),
    backward("resize-back-nearest", NEAREST, target=4),
    backward("resize-back-cubic", CUBIC, target=50),
    backward("resize-back-volume", VOLUME, target=50),
]
