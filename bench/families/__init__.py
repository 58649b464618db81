"""The race's workloads. To add a family, write its records in a new module and list it here."""

from . import resize, sample

WORKLOADS = [*resize.WORKLOADS, *sample.WORKLOADS]
