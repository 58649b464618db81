"""Drawing workloads at random, the same ones for the same seed."""

import math
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from .records import Workload

Option = TypeVar("Option")


class Draw:
    """A source of choices."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)
        self._decks: dict[tuple[Any, ...], list[Any]] = {}

    def each(self, *options: Option) -> Option:
        """Deals the options like cards, so that a few draws cover them all."""
        if not self._decks.get(options):
            self._decks[options] = self._random.sample(options, len(options))
        return self._decks[options].pop()

    def any(self, *options: Option) -> Option:
        return self._random.choice(options)

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def factor(self, low: float, high: float) -> float:
        """Every doubling is equally likely."""
        return round(math.exp(self._random.uniform(math.log(low), math.log(high))), 3)

    def length(self, low: int, high: int) -> int:
        return round(self.factor(low, high))


@dataclass(frozen=True)
class Scenario:
    """A kind of call that people make."""

    name: str
    count: int
    draw_job: Callable[[Draw], Any]
    make_workload: Callable[[str, Any], Workload]


def draw_workloads(scenarios: Iterable[Scenario], seed: int) -> Iterator[Workload]:
    for scenario in scenarios:
        # Each has its own stream, so that changing one leaves the others' problems alone.
        draw = Draw(f"{seed} {scenario.name}")
        for number in range(1, scenario.count + 1):
            yield scenario.make_workload(f"{scenario.name}-{number:02}", scenario.draw_job(draw))


def affordable(draw_job: Callable[[], Option], is_affordable: Callable[[Option], bool]) -> Option:
    """Draws until a job is cheap enough. Choices made beforehand are not biased by that."""
    return next(filter(is_affordable, iter(draw_job, None)))
