"""Tables of bad arguments, and what their messages must say."""

import pytest

EITHER = (ValueError, TypeError)


def refusals(*rows):
    """Parametrise by rows of options, exception, and the words that the message must hold."""
    cases = [
        pytest.param(options, error, words, id=str(options)) for options, error, *words in rows
    ]
    return pytest.mark.parametrize(("options", "error", "words"), cases)


def assert_mentions(caught, words):
    assert [word for word in words if word not in str(caught.value)] == [], caught.value
