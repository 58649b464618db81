"""The public names and signatures are those on record, and each name has an example.

A released line of the record may only gain optional arguments. Run this file to rewrite it.
"""

import importlib
import inspect
from pathlib import Path

import pytest

RECORD = Path(__file__).parents[1] / "data" / "public_signatures.txt"
BRIDGES = ["dask", "jax", "torch"]
MODULES = [f"pyinterp{suffix}" for suffix in ["", ".nn", ".nn.init", ".ndimage", ".onnx"]]
MODULES += [f"pyinterp.{name}" for name in BRIDGES]
PRIVATELY_MADE = ["pyinterp:DeviceArray", "pyinterp:Tensor"]


def public_values(module_name):
    if (framework := module_name.rpartition(".")[2]) in BRIDGES:
        pytest.importorskip(framework, reason=f"{framework} is not installed")
    module = importlib.import_module(module_name)
    return {name: getattr(module, name) for name in module.__all__}


def described(name, value):
    if not callable(value) or name in PRIVATELY_MADE:
        return name
    signature = inspect.signature(value)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"{name}{inspect.Signature(parameters)}"


def own_members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("pyinterp")]
    return sorted({name for base in ours for name in vars(base) if not name.startswith("_")})


def lines_of(module_name):
    for name, value in public_values(module_name).items():
        yield described(f"{module_name}:{name}", value)
        for member in own_members(value) if inspect.isclass(value) else []:
            yield described(f"{module_name}:{name}.{member}", getattr(value, member))


@pytest.mark.parametrize("module", MODULES)
def test_the_signatures_are_those_on_record(module):
    recorded = [line for line in RECORD.read_text().splitlines() if line.startswith(f"{module}:")]
    assert list(lines_of(module)) == recorded


@pytest.mark.parametrize("module", MODULES)
def test_every_function_and_class_has_an_example(module):
    callables = {name: value for name, value in public_values(module).items() if callable(value)}
    assert [name for name, value in callables.items() if ">>>" not in value.__doc__] == []


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for module in MODULES for line in lines_of(module)))
