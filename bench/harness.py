"""Runs the product and its peers as whole processes, and prints figures beside their targets."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Figure:
    """What one command or call cost. A call's CPU time is too short to read."""

    wall_s: float
    peak_mb: float | None = None
    cpu_s: float | None = None


Figures = dict[str, Figure]


@dataclass(frozen=True)
class Run:
    """One process, from start to exit."""

    stdout: str
    wall_s: float
    cpu_s: float
    peak_mb: float

    @property
    def result(self) -> Any:
        return json.loads(self.stdout)

    @property
    def figure(self) -> Figure:
        return Figure(self.wall_s, self.peak_mb, self.cpu_s)


def timed(command: list[str], folder: Path, env: Mapping[str, str] | None = None) -> Run:
    """A child of this process would inherit its peak memory, so GNU time stands between them."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["time", "-f", "%M", *command], cwd=folder, stdout=out, stderr=err, env=env
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{err.read()}")
        return Run(
            out.read(), wall_s, usage.ru_utime + usage.ru_stime, int(err.read().split()[-1]) / 1024
        )


class Bench:
    def __init__(self, binary: Path, corpus: Path, scratch: Path, repeats: int) -> None:
        self.binary = binary
        self.corpus = corpus
        self.scratch = scratch
        self.repeats = repeats
        self.missed: list[str] = []
        self.has_avx512 = "avx512_vbmi2" in Path("/proc/cpuinfo").read_text().split()

    def keep_peers_to_avx2(self) -> None:
        self.has_avx512 = False
        os.environ |= {
            "NUMBA_CPU_NAME": "znver3",
            "NUMBA_CPU_FEATURES": "",
            "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
            "ATEN_CPU_CAPABILITY": "avx2",
            "ONEDNN_MAX_CPU_ISA": "AVX2",
            "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        }

    def empty_scratch(self) -> None:
        shutil.rmtree(self.scratch)
        self.scratch.mkdir()

    def command(self, line: str) -> list[str]:
        words = [str(self.corpus) if word == "CORPUS" else word for word in line.split()]
        return [str(self.binary), "--home", "home", "--json", *words]

    def tunefinch(self, line: str, fresh: bool = True, env: Mapping[str, str] | None = None) -> Run:
        """Runs a command in the scratch folder, which is emptied first if `fresh`."""
        if fresh:
            self.empty_scratch()
        return timed(self.command(line), self.scratch, env)

    @contextmanager
    def running(self, line: str) -> Iterator["subprocess.Popen[bytes]"]:
        """A node or the explorer, which is killed afterwards."""
        with subprocess.Popen(
            self.command(line), cwd=self.scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def peer(self, script: str, *arguments: str) -> Any:
        return timed([sys.executable, str(PEERS / script), *arguments], self.scratch).result

    def report(
        self, name: str, value: float, least: float | None = None, most: float | None = None
    ) -> None:
        """Prints a row of a Markdown table."""
        bounds = [("at least", least), ("at most", most)]
        target = ", ".join(f"{word} {bound:,g}" for word, bound in bounds if bound is not None)
        if (least is not None and value < least) or (most is not None and value > most):
            self.missed.append(name)
            target += " (missed)"
        shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        print(f"| {name} | {shown} | {target} |", flush=True)


def first_line(process: "subprocess.Popen[bytes]") -> Any:
    """What a coordinator or the explorer prints once it listens."""
    assert process.stdout is not None
    return json.loads(process.stdout.readline())


def with_onnx_runtime() -> dict[str, str]:
    """An environment in which ort loads the very library that the Python peer runs on."""
    spec = find_spec("onnxruntime")
    if spec is None or spec.origin is None:
        sys.exit("onnxruntime is not installed")
    library = next(Path(spec.origin).parent.glob("capi/libonnxruntime.so.*"))
    return {**os.environ, "ORT_DYLIB_PATH": str(library)}
