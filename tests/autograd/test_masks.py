"""A masked array is found wherever a conversion would drop its mask."""

from collections import UserList, UserString, deque

import numpy as np
import pytest
from support.processes import in_fresh_process

from pyinterp.autograd import grad, has_mask, vjp

MASKED = np.ma.array([1.0, 1e9], mask=[0, 1])


@pytest.mark.parametrize(
    "value",
    [
        *(MASKED, [MASKED], (MASKED,), deque([MASKED]), UserList([MASKED])),
        *([[1.0, 2.0], MASKED], [deque([(MASKED,)])], [1.0, np.ma.masked]),
    ],
)
def test_a_mask_is_refused_in_any_sequence(value):
    assert has_mask(value)
    for use in (
        lambda: grad(lambda x: (x * value).sum())(np.ones(2)),
        lambda: grad(np.sum)(value),
        lambda: vjp(np.exp, np.ones(2))[1](value),
    ):
        with pytest.raises(TypeError, match="masked"):
            use()


@pytest.mark.parametrize(
    "value",
    [
        *(None, 1.0, [], [[1, 2.0]], [np.ones(2)], ["text"], UserString("text")),
        *(range(10**12), memoryview(np.ones((2, 2)))),
    ],
)
def test_plain_values_have_no_mask(value):
    assert not has_mask(value)


def test_a_list_that_contains_itself_is_searched_to_an_end():
    endless = []
    endless += [endless, endless]
    assert not has_mask(endless)


def modules_loaded_by_a_search():
    import sys

    import numpy as np

    before = set(sys.modules)
    from pyinterp.autograd import has_mask

    has_mask([np.ones(2), [1.0]])
    return sorted(set(sys.modules) - before)


def test_plain_input_does_not_import_masked_arrays():
    assert "numpy.ma" not in in_fresh_process(modules_loaded_by_a_search)
