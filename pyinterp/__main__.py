"""`python -m pyinterp` prints what `info()` returns."""

from . import info

if __name__ == "__main__":
    for name, value in info().items():
        print(f"{name}: {', '.join(value) if isinstance(value, list) else value}")
