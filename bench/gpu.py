"""Build for this machine's NVIDIA GPU, test there, and race PyTorch, within ten minutes.

It downloads nothing and installs into a temporary folder. A step that fails or runs out of time is
reported, and the later ones still run.

Needs nvcc, compute-sanitizer, a C++20 compiler, and these packages: PyTorch with CUDA, numpy,
scikit-build-core, cython, cmake, ninja, pytest, pytest-xdist, ml_dtypes, mpmath, pillow, scipy and
threadpoolctl. CuPy's tests run if it is there.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parents[1]
TOTAL_SECONDS = 570
# What the race keeps for itself, however long the steps before it take.
RACE_SECONDS = 150
# Each has a context and a pool on the GPU.
MOST_TEST_PROCESSES = 8


class Steps:
    """Runs commands in the checkout, and prints a line for each."""

    def __init__(self, logs: Path) -> None:
        self.logs, self.failed = logs, []
        self.deadline = time.monotonic() + TOTAL_SECONDS

    def run(self, name: str, *command: str, reserve: float = RACE_SECONDS) -> str:
        start, log = time.monotonic(), self.logs / f"{name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command, cwd=ROOT, stdout=output, stderr=output, start_new_session=True
            )
            try:
                status = process.wait(max(0, self.deadline - reserve - start))
                outcome = "FAILED" if status else "passed"
            except subprocess.TimeoutExpired:
                outcome = "RAN OUT OF TIME"
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)  # Compilers and workers too.
                    process.wait()
        text = log.read_text(errors="replace")
        lines = text.splitlines()
        summary = "" if name == "race" else "".join(lines[-1:])[:160]
        print(f"{name}: {outcome} in {time.monotonic() - start:.0f} s. {summary}", flush=True)
        if outcome != "passed":
            self.failed.append(name)
            if name != "race":
                print(*(f"    {line[:160]}" for line in lines[-10:-1]), sep="\n", flush=True)
        return text


def build(steps: Steps, directory: Path, architecture: str) -> None:
    site = directory / "site"
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "--disable-pip-version-check"]
    defines = ["PYINTERP_CUDA=ON", "PYINTERP_TESTS=ON", f"CMAKE_CUDA_ARCHITECTURES={architecture}"]
    settings = [f"--config-settings=cmake.define.{define}" for define in defines]
    settings.append(f"--config-settings=build-dir={directory / 'build'}")
    pip = [sys.executable, "-m", "pip", "install", "--root-user-action=ignore"]
    steps.run("build", *pip, *offline, *settings, "--target", str(site), ".")
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(site), *filter(None, [os.getenv("PYTHONPATH")])]
    )


def test(steps: Steps, device: str) -> None:
    # The suite makes errors of warnings, and some plugins warn when tests run in parallel.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest = [sys.executable, "-m", "pytest", "-p", "xdist", "-q", f"--device={device}"]
    processes = min(MOST_TEST_PROCESSES, len(os.sched_getaffinity(0)))
    steps.run("suite", *pytest, "-n", str(processes), "--ignore=tests/devices", "tests")
    # These run alone, since one of them fills the device's memory.
    steps.run("arrays", *pytest, "tests/devices")
    if device.startswith("cuda"):
        # Every operation, forward and backward, and NumPy's functions, in one dtype.
        files = [f"tests/generic/test_{name}.py" for name in ("values", "derivatives")]
        files += [
            f"tests/devices/test_{name}.py" for name in ("numpy_functions", "prefilter_tiles")
        ]
        for tool in ("memcheck", "racecheck"):
            steps.run(tool, *sanitizer(tool), *pytest, *files, "-k", "float32")


def sanitize_kernels(steps: Steps, build_directory: Path) -> None:
    """The C++ tests reach the tiled kernels and the dtypes that small Python cases do not."""
    library = build_directory / "libpyinterp_cuda.so"
    for tool in ("memcheck", "racecheck"):
        for engine in ("convolution", "resize", "points"):
            program = build_directory / f"cpp/tests/device/test_device_{engine}"
            steps.run(f"{tool}-{engine}", *sanitizer(tool), str(program), str(library), reserve=0)


def sanitizer(tool: str) -> list[str]:
    return ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"]


def gpu_architecture() -> str:
    if not torch.cuda.is_available():
        sys.exit(
            f"There is no GPU that PyTorch {torch.__version__} can use. This needs an NVIDIA GPU,"
            " its driver, and a PyTorch with CUDA."
        )
    if missing := [tool for tool in ("nvcc", "compute-sanitizer") if not shutil.which(tool)]:
        sys.exit(f"The PATH lacks {' and '.join(missing)}, of the CUDA toolkit.")
    return "{}{}".format(*torch.cuda.get_device_capability())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, help="a folder in which to keep each step's output")
    parser.add_argument(
        "--installed", metavar="DEVICE", help="build nothing, and use the installed package there"
    )
    parser.add_argument("--megabytes", default="1000", help="of each raced job (default: 1000)")
    arguments = parser.parse_args()
    device = arguments.installed or "cuda:0"

    with tempfile.TemporaryDirectory() as directory:
        steps = Steps(arguments.logs or Path(directory))
        steps.logs.mkdir(parents=True, exist_ok=True)
        if not arguments.installed:
            build(steps, Path(directory), gpu_architecture())
        if not steps.failed:
            if not arguments.installed:
                steps.run(
                    "kernels", "ctest", "--test-dir", f"{directory}/build", "-j4", "-R", "cuda"
                )
            test(steps, device)
            options = [f"--device={device}", f"--megabytes={arguments.megabytes}"]
            print(steps.run("race", sys.executable, "bench/device_race.py", *options, reserve=0))
            if not arguments.installed:
                sanitize_kernels(steps, Path(directory) / "build")
    if steps.failed:
        sys.exit(f"Failed: {', '.join(steps.failed)}")


if __name__ == "__main__":
    main()
