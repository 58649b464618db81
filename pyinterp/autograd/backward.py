"""The backward pass: from cotangents of some Tensors to gradients of others."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .._device import as_array, zeros
from .dtypes import DType, Value, accumulator, cast, widen
from .linear import LinearBackward
from .memory import Array, Borrowed, Memory, owner
from .sums import RUN, total, wider
from .tensor import Tensor, values_of
from .trace import Links, Node, Trace, is_recording


class BackwardPass:
    """A plan that can be run many times. It keeps only the nodes between sources and targets."""

    def __init__(self, trace: Trace, targets: Sequence[Value], sources: Sequence[Tensor]) -> None:
        self._key = key = trace.key
        self._sources: list[int] = []
        self._source_layouts = []
        self._targets: list[int | None] = []
        # Links spread to every result, so these cover the saved Tensors as well.
        self._links: Links = {}
        for x in sources:
            self._sources.append(x._links[key])
            self._source_layouts.append((x.shape, x.dtype, x.device))
            self._links.update(x._links)
        for y in targets:
            links = y._links if isinstance(y, Tensor) else {}
            self._targets.append(links.get(key))
            self._links.update(links)
        self._kept = frozenset(self._sources)
        self._steps = _plan(trace.nodes, self._targets, self._kept)
        self._is_lone_linear_step = (
            len(targets) == len(sources) == len(self._steps) == len(self._links) == 1
            and len(self._steps[0][1].parents) == 1
            and not self._steps[0][1].saved
        )

    def run(self, cotangents: Sequence[Value]) -> tuple[Value, ...]:
        """Return the sources' gradients: Tensors if another tape is recording them, else arrays."""
        if self._is_lone_linear_step and not isinstance(cotangents[0], Tensor):
            return (self._run_lone_step(cotangents[0]),)
        links = self.links_with(cotangents)
        recorded = is_recording(links, besides=self._key)
        taken = {id(owner(values_of(cotangent))) for cotangent in cotangents}
        gradients = self.sweep(cotangents, self.reader(recorded))

        results = []
        for gradient, layout in zip(gradients, self._source_layouts, strict=True):
            shape, dtype, device = layout
            gradient = zeros(shape, dtype, device) if gradient is None else cast(gradient, dtype)
            if not isinstance(gradient, Tensor):
                gradient = _unshared(as_array(gradient), taken)
            results.append(linked(gradient, links) if recorded else gradient)
        return tuple(results)

    def _run_lone_step(self, cotangent: Array) -> Value:
        """Pull back through one linear operation: bookkeeping would outweigh a small kernel."""
        _, node, needed, _ = self._steps[0]
        shape, dtype, device = self._source_layouts[0]
        if isinstance(node.backward, LinearBackward):
            # Nothing more is added to this gradient, so a half needs no float32 copy.
            gradient = node.backward.linear_map.transposed(dtype)(cotangent)
        else:
            (gradient,) = node.backward(cotangent, needed, ())
        if gradient is None:
            return zeros(shape, dtype, device)
        if gradient.shape != shape or gradient.dtype != dtype:
            gradient = cast(_conform(gradient, shape, dtype), dtype)
        return _unshared(as_array(gradient), {id(owner(cotangent))})

    def links_with(self, cotangents: Sequence[Value]) -> Links:
        """Return links to every trace that knows a value which the pass reads."""
        links = self._links
        for cotangent in cotangents:
            if isinstance(cotangent, Tensor):
                links = links | cotangent._links
        return links

    def saved_tensors(self) -> list[Tensor]:
        """Return, once each, the Tensors that the rules read."""
        saved = (x for _, node, _, _ in self._steps for x in node.saved)
        return list({id(x): x for x in saved if isinstance(x, Tensor)}.values())

    def borrowed_arrays(self) -> list[Borrowed]:
        return [borrowed for _, node, _, _ in self._steps for borrowed in node.borrowed]

    def reads_of_sources(self) -> dict[int, list[int]]:
        """Return the positions of the nodes that read each source."""
        reads: dict[int, list[int]] = {source: [] for source in self._sources}
        for position, _, _, receivers in self._steps:
            for _, parent, _, _ in receivers:
                if parent in reads:
                    reads[parent].append(position)
        return reads

    @staticmethod
    def reader(recorded: bool) -> Callable[[Value], Value]:
        return (lambda x: x) if recorded else values_of

    def sweep(self, cotangents: Sequence[Value], read: Callable[[Value], Value]) -> list[Value]:
        """Return each source's gradient, unrounded, or None. Rules see their inputs by `read`."""
        gradients: dict[int, Value] = {}
        counts: dict[int, int] = {}
        for target, cotangent in zip(self._targets, cotangents, strict=True):
            if target is not None:
                _accumulate(gradients, counts, target, read(cotangent))
        for position, node, needed, receivers in self._steps:
            if position not in gradients:
                continue
            # Popping frees each cotangent as soon as it has been used.
            cotangent = gradients[position] if position in self._kept else gradients.pop(position)
            for borrowed in node.borrowed:
                borrowed.check_unchanged()
            saved = node.saved and list(map(read, node.saved))
            parts = node.backward(cotangent, needed, saved)
            for slot, parent, shape, dtype in receivers:
                part = parts[slot]
                if part is None:
                    continue
                if part.shape != shape or part.dtype != dtype:
                    part = _conform(part, shape, dtype)
                _accumulate(gradients, counts, parent, part)
        return list(map(gradients.get, self._sources))


# An input that gets a gradient: its slot among the inputs, its position, shape and dtype.
_Receiver = tuple[int, int, tuple[int, ...], DType]
_Step = tuple[int, Node, list[bool], list[_Receiver]]


def _plan(
    nodes: Sequence[Node], targets: Sequence[int | None], sources: frozenset[int]
) -> list[_Step]:
    """List, last first, the nodes that both depend on a source and lead to a target."""
    if not sources:
        return []
    # Walking back from the targets skips the earlier passes of a loop inside one block.
    first, pending, ancestors = min(sources), list(targets), set()
    while pending:
        position = pending.pop()
        if position is not None and position >= first and position not in ancestors:
            ancestors.add(position)
            pending += nodes[position].parents

    depends_on_source, steps = set(sources), []
    for position in sorted(ancestors):
        node = nodes[position]
        needed, receivers = [], []
        for slot, parent in enumerate(node.parents):
            needed.append(parent in depends_on_source)
            if parent is not None and needed[slot]:
                receivers.append((slot, parent, nodes[parent].shape, nodes[parent].dtype))
        if receivers:
            depends_on_source.add(position)
            steps.append((position, node, needed, receivers))
    return steps[::-1]


def _accumulate(
    gradients: dict[int, Value], counts: dict[int, int], position: int, part: Value
) -> None:
    if position in gradients:
        earlier = widen(gradients[position])
        counts[position] = count = counts.get(position, 1) + 1
        if count == RUN:
            earlier = cast(earlier, wider(values_of(earlier)))
        part = earlier + widen(part)
    gradients[position] = part


def _conform(gradient: Value, shape: tuple[int, ...], dtype: DType) -> Value:
    """Undo the broadcasting and the promotion that an input went through."""
    if gradient.dtype.kind == "c" and dtype.kind != "c":
        gradient = gradient.real
    if gradient.shape != shape:
        padded = (1,) * (gradient.ndim - len(shape)) + shape
        axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
        gradient = widen(gradient)
        is_tensor = isinstance(gradient, Tensor)
        gradient = gradient.sum(axes) if is_tensor else total(gradient, axes, gradient.dtype)
        gradient = gradient.reshape(shape)
    # Halves stay in float32 until they are handed out, so they are rounded once.
    return cast(gradient, accumulator(dtype))


def _unshared(gradient: Array, taken: set[int]) -> Array:
    """Copy a gradient only if it is read-only, or its buffer is among those `taken`.

    It can't be a view of a saved value, since rules are linear in the cotangent.
    """
    buffer = id(owner(gradient))
    if buffer in taken or not gradient.flags.writeable:
        gradient = gradient.copy()
        buffer = id(owner(gradient))
    taken.add(buffer)
    return gradient


def linked(gradient: Value, links: Links) -> Tensor:
    """Make a gradient known to all these traces, as a constant to those that didn't see it made."""
    if isinstance(gradient, Tensor):
        result = gradient._relinked(dict(gradient._links))
    else:
        result = Tensor(gradient, {}, Memory(exposed=False))
    for key in links:
        if key not in result._links and (trace := key()) is not None:
            trace.check_thread()
            result._links[key] = trace.add(Node(result.shape, result.dtype))
    return result
