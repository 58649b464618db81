"""Without Dask, the rest of the library works and the error says what to install."""

from support.processes import in_fresh_process


def error_without_dask():
    import sys

    sys.modules["dask"] = None
    import pyinterp

    pyinterp.resize([1.0, 2.0], 5)
    try:
        import pyinterp.dask
    except ImportError as error:
        return str(error)


def test_the_error_names_the_extra():
    assert 'pip install "pyinterp-kernels[dask]"' in in_fresh_process(error_without_dask)
