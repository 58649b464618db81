"""No peer has a label mode, so they interpolate an indicator for each label and keep the best."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from harness.records import Array, Form

from .job import LABELS, LabelJob

# The label of the nearest sample starts with this much, so that it wins a tie.
LEAD = 1e-5


def ours(job: LabelJob, threads: int) -> Iterator[Form]:
    import pyinterp

    pyinterp.set_num_threads(threads)
    if job.degrees:
        options = {"mode": job.mode, "boundary": "constant", "antialias": False}
        yield Form("warp", partial(pyinterp.warp, job.input(), job.matrix(), **options))
    else:
        yield Form(
            "resize", partial(pyinterp.resize, job.input(), job.size, mode=job.mode, antialias=True)
        )


def pytorch(job: LabelJob, threads: int) -> Iterator[Form]:
    import torch
    from torch.nn.functional import interpolate

    if job.degrees:
        return
    torch.set_num_threads(threads)
    mask = torch.from_numpy(job.input())[None, None]

    def to_array(result: Any) -> Array:
        return np.asarray(result.reshape(job.size), job.dtype)

    def nearest() -> Any:
        # It has no nearest for int64.
        return interpolate(mask.byte(), job.size, mode="nearest-exact")

    if job.mode == "nearest":
        yield Form("nearest", lambda: nearest().to(mask.dtype), to_array)
        return
    mode = "bilinear" if len(job.size) == 2 else "trilinear"
    weigh = partial(interpolate, size=job.size, mode=mode, antialias=job.shrinks)

    def label_by_label() -> Any:
        near = nearest()
        best = weigh((mask == 0).float()).add_(near == 0, alpha=LEAD)
        winners = torch.zeros(best.shape, dtype=mask.dtype)
        for label in range(1, LABELS):
            weights = weigh((mask == label).float()).add_(near == label, alpha=LEAD)
            winners.masked_fill_(weights > best, label)
            torch.maximum(best, weights, out=best)
        return winners

    def one_hot() -> Any:
        labels = torch.arange(LABELS, dtype=mask.dtype)
        weights = weigh((mask[:, 0, ..., None] == labels).float().movedim(-1, 1)).movedim(1, -1)
        weights.scatter_(-1, nearest()[:, 0, ..., None].long(), LEAD, reduce="add")
        return weights.argmax(-1).to(mask.dtype)

    yield Form("label by label", label_by_label, to_array)
    yield Form("one-hot, channels last", one_hot, to_array)


def opencv(job: LabelJob, threads: int) -> Iterator[Form]:
    import cv2

    if len(job.size) != 2 or job.dtype != "uint8" or job.shrinks:
        return
    cv2.setNumThreads(threads)
    mask, size = job.input(), job.size[::-1]
    matrix = job.matrix()[::-1][:, [1, 0, 2]].copy()

    def resample(image: Array, method: int, outside: float = 0) -> Any:
        if job.degrees:
            flags = method | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(image, matrix, size, flags=flags, borderValue=outside)
        return cv2.resize(image, size, interpolation=method)

    def label_by_label(dtype: str) -> Array:
        def weigh(label: int) -> Any:
            indicator = cv2.compare(mask, label, cv2.CMP_EQ).astype(dtype, copy=False)
            return resample(indicator, cv2.INTER_LINEAR, 255 * (label == 0))

        best, winners = weigh(0), np.zeros(job.size, np.uint8)
        for label in range(1, LABELS):
            weights = weigh(label)
            leads = cv2.compare(weights, best, cv2.CMP_GT)
            cv2.max(winners, np.bitwise_and(leads, label, out=leads), winners)
            cv2.max(best, weights, best)
        return winners

    if job.mode == "nearest":
        method = cv2.INTER_NEAREST if job.degrees else cv2.INTER_NEAREST_EXACT
        yield Form("nearest", partial(resample, mask, method))
    else:
        yield Form("float32 weights", partial(label_by_label, "float32"))
        yield Form("8-bit weights", partial(label_by_label, "uint8"), tolerance=0.02)
