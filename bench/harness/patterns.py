"""Choosing rows on the command line."""

from collections.abc import Iterable
from fnmatch import fnmatch


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether any pattern, wildcards allowed, is a part of `name`."""
    return any(fnmatch(name, f"*{pattern}*") for pattern in patterns)
