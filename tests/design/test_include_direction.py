"""C++ includes point one way, as the architecture page says."""

import graphlib
import posixpath
import re
from pathlib import Path

CPP = Path(__file__).parents[2] / "cpp"
# A part may include only itself and these. The first whose folder holds a file is its part.
BELOW = {
    "include": [],
    "plan": ["include"],
    "cpu/simd": ["include", "plan"],
    "cpu": ["include", "plan", "cpu/simd"],
    "device": ["include", "plan", "cpu"],  # Its plans encode items on the host.
    "op": ["include", "plan", "cpu", "device"],
}
SOURCES = {
    path.relative_to(CPP).as_posix(): path.read_text(encoding="utf-8")
    for path in CPP.rglob("*.[ch]pp")
    if CPP / "tests" not in path.parents
}
# A macro may name a header too, for a later #include.
HEADER = re.compile(r'^\s*#\s*(?:include|define \w+)\s*["<]([\w./]+)[">]', re.MULTILINE)
INTRINSIC = re.compile(
    r"intrin\.h|arm_neon\.h|\b_mm\d*_\w+|\b__m(?:64|128|256|512|mask)|__builtin_ia32"
    r"|\bv\w+q_[fsu]\d+\(|\b(?:float|u?int)\d+x\d+_t\b"
)


def part_of(file):
    return next(part for part in BELOW if file.startswith(f"{part}/"))


def find(header, includer):
    """Return our file of that name, or None if it is the system's."""
    folders = [posixpath.dirname(includer), "include", ""]
    paths = (posixpath.normpath(posixpath.join(folder, header)) for folder in folders)
    return next((path for path in paths if path in SOURCES), None)


HEADERS = {file: HEADER.findall(text) for file, text in SOURCES.items()}
INCLUDES = {file: {find(name, file) for name in HEADERS[file]} - {None} for file in SOURCES}


def test_each_part_includes_only_those_below_it():
    pairs = [(file, header) for file in sorted(SOURCES) for header in sorted(INCLUDES[file])]
    assert {("plan", "include"), ("cpu", "cpu/simd")} <= {tuple(map(part_of, p)) for p in pairs}
    assert [(a, b) for a, b in pairs if part_of(b) not in [part_of(a), *BELOW[part_of(a)]]] == []


def test_the_public_headers_need_only_the_standard_library():
    public = [file for file in SOURCES if part_of(file) == "include"]
    foreign = {name for file in public for name in HEADERS[file] if not find(name, file)}
    assert "vector" in foreign
    assert [name for name in foreign if not re.fullmatch("[a-z_]+", name)] == []


def test_includes_have_no_cycle():
    assert len(list(graphlib.TopologicalSorter(INCLUDES).static_order())) == len(SOURCES)


def test_only_the_vector_layer_has_intrinsics():
    assert {part_of(file) for file in SOURCES if INTRINSIC.search(SOURCES[file])} == {"cpu/simd"}
