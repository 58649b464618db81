"""The race's workloads. To add a family, write its records in a new module and list it here."""

from . import deconv, resize, sample

WORKLOADS = [*resize.WORKLOADS, *sample.WORKLOADS, *deconv.WORKLOADS]
