"""The race's workloads. To add a family, write its records in a new module and list it here."""

from . import deconv, label, resize, sample, spline

WORKLOADS = [
    *resize.WORKLOADS,
    *sample.WORKLOADS,
    *spline.WORKLOADS,
    *label.WORKLOADS,
    *deconv.WORKLOADS,
]
