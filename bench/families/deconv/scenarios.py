"""The transposed convolutions that people run, for the sweep."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from harness.scenarios import Draw, Scenario, affordable

from .. import sizes
from . import backward, forward
from .job import DeconvJob

MAX_BYTES = 30e6
MAX_FLOPS = 2.2e9

# Kernel, stride, padding and output padding.
Geometry = tuple[int, int, int, int]
DOUBLING: tuple[Geometry, ...] = ((4, 2, 1, 0), (2, 2, 0, 0), (3, 2, 1, 1))


def layer(
    draw: Draw,
    geometry: Geometry,
    draw_shapes: Callable[[], tuple[tuple[int, ...], int, int]],
    dilation: int = 1,
) -> DeconvJob:
    """`draw_shapes` gives the input's shape, the output's channels and the groups."""
    kernel, stride, padding, output_padding = geometry
    settings = {
        "has_bias": draw.chance(0.6),
        "dtype": sizes.network_dtype(draw),
        "channels_last": draw.each(False, False, True),
        "dilation": dilation,
        "output_padding": output_padding,
    }

    def draw_job() -> DeconvJob:
        shape, out_channels, groups = draw_shapes()
        return DeconvJob(shape, out_channels, kernel, stride, padding, groups, **settings)

    return affordable(
        draw_job,
        lambda job: job.flops <= MAX_FLOPS and job.input_bytes + job.output_bytes <= MAX_BYTES,
    )


def batch_of_maps(draw: Draw, channels: int) -> tuple[int, ...]:
    return (draw.any(*sizes.BATCHES), channels, *sizes.feature_map(draw))


def decoder(draw: Draw) -> DeconvJob:
    """U-Nets, generators and autoencoders."""
    channels = draw.each(16, 32, 48, 64, 128, 256, 512)
    geometry = draw.each(*DOUBLING, *DOUBLING, (5, 2, 2, 1), (3, 1, 1, 0), (4, 4, 0, 0))
    return layer(
        draw, geometry, lambda: (batch_of_maps(draw, channels), channels // draw.any(1, 2, 2, 4), 1)
    )


def end_layer(draw: Draw) -> DeconvJob:
    """From a latent vector, or to an image, a flow or class scores."""
    geometry, channels, out_channels = draw.each(
        ((4, 1, 0, 0), 100, 256),
        ((4, 2, 1, 0), 64, 3),
        ((3, 2, 1, 1), 32, 1),
        ((4, 2, 1, 0), 2, 2),
        ((9, 3, 4, 2), 56, 1),
        ((16, 8, 4, 0), 21, 21),
    )
    if channels == 100:
        return layer(draw, geometry, lambda: ((draw.any(1, 16, 64), 100, 1, 1), out_channels, 1))
    return layer(draw, geometry, lambda: (batch_of_maps(draw, channels), out_channels, 1))


def grouped(draw: Draw) -> DeconvJob:
    """Learnt upsampling of each channel, and layers in a few groups."""
    groups = draw.each(None, None, None, 2, 4, 16)
    geometry = draw.each(*DOUBLING, (4, 2, 1, 0), (8, 4, 2, 0))

    def draw_shapes() -> tuple[tuple[int, ...], int, int]:
        channels = draw.any(32, 64, 96, 128, 256)
        return batch_of_maps(draw, channels), channels, groups or channels

    return layer(draw, geometry, draw_shapes)


def dilated(draw: Draw) -> DeconvJob:
    """The gradients of dilated convolutions, and the decoders that mirror them."""
    dilation, stride = draw.each(2, 3, 4), draw.each(1, 2)
    channels = draw.each(16, 32, 64, 128)
    geometry = (3, stride, dilation, stride - 1)
    return layer(draw, geometry, lambda: (batch_of_maps(draw, channels), channels, 1), dilation)


def audio(draw: Draw) -> DeconvJob:
    """Vocoders, codecs and the decoders of source separation."""
    stride = draw.each(2, 4, 5, 8)
    geometry = (2 * stride, stride, (stride + 1) // 2, stride % 2)
    channels, ends_in_a_waveform = (
        draw.each(64, 128, 256, 512),
        draw.each(False, False, False, True),
    )
    out_channels = 1 if ends_in_a_waveform else channels // 2
    return layer(
        draw,
        geometry,
        lambda: ((draw.any(1, 1, 4, 16), channels, draw.length(32, 8000)), out_channels, 1),
    )


def volume(draw: Draw) -> DeconvJob:
    """3-D U-Nets and voxel generators."""
    channels = draw.each(16, 32, 64, 128, 256)
    return layer(
        draw,
        draw.each((2, 2, 0, 0), *DOUBLING),
        lambda: ((draw.any(1, 2), channels, *sizes.volume(draw, 4, 48)), channels // 2, 1),
    )


def trained(draw_job: Callable[[Draw], DeconvJob], draw: Draw) -> DeconvJob:
    """Backward does twice the work, so it gets half the batch."""
    job = draw_job(draw)
    return replace(job, shape=(max(1, job.shape[0] // 2), *job.shape[1:]))


SCENARIOS = [
    Scenario("deconv-decoder", 11, decoder, forward),
    Scenario("deconv-end", 5, end_layer, forward),
    Scenario("deconv-grouped", 6, grouped, forward),
    Scenario("deconv-dilated", 2, dilated, forward),
    Scenario("deconv-audio", 4, audio, forward),
    Scenario("deconv-volume", 3, volume, forward),
    Scenario("deconv-back-decoder", 4, partial(trained, decoder), backward),
    Scenario("deconv-back-end", 1, partial(trained, end_layer), backward),
    Scenario("deconv-back-grouped", 2, partial(trained, grouped), backward),
    Scenario("deconv-back-audio", 1, partial(trained, audio), backward),
    Scenario("deconv-back-volume", 1, partial(trained, volume), backward),
]
