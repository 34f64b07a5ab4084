"""Times two tunefinch binaries side by side, on the benchmark's workloads and every interface.

The two take turns, since a shared machine drifts. A row is slower if the new binary's median and
its best run are both over 3% behind the old one's. Exits with 1 if any is.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import workloads
from cluster_sections import on_two_workers
from harness import Bench, Figure, Figures, with_onnx_runtime
from interfaces import KINDS, LARGE, SMALL, USUAL, Size, measure

MOST_RATIO = 1.03

Part = Callable[[Bench], Figures]


def command(line: str, on_onnx_runtime: bool = False) -> Part:
    """Times one command from an empty home."""

    def run(bench: Bench) -> Figures:
        bench.empty_scratch()
        workloads.write_small_book(bench)
        env = with_onnx_runtime() if on_onnx_runtime else None
        name = f"`{line}` on ONNX Runtime" if on_onnx_runtime else f"`{line}`"
        return {name: bench.tunefinch(f"{line} --seed 1", fresh=False, env=env).figure}

    return run


def cluster(bench: Bench) -> Figures:
    seconds, _ = on_two_workers(bench, f"{workloads.CLUSTER_SEARCH} --seed 1")
    return {f"`{workloads.CLUSTER_SEARCH}` on two workers": Figure(seconds)}


def interfaces(size: Size, bench: Bench) -> Figures:
    return {
        f"{kind}: {name}": figure
        for kind, figures in zip(KINDS, measure(bench, size), strict=True)
        for name, figure in figures.items()
    }


SECTIONS: dict[str, list[Part]] = {
    "sounds": [
        command(workloads.ALBUM),
        command(f"{workloads.SEARCH} --threads 1"),
        command(f"{workloads.SEARCH} --threads 2"),
        cluster,
    ],
    "tunes": [
        command(workloads.THESIS_EA),
        command(workloads.COMPOSING),
        command(f"{workloads.COMPOSING} --init random"),
    ],
    "lstm": [
        # A repeated option overrides the first, and every epoch costs the same.
        command(f"{workloads.THESIS_TRAINING} --epochs 2"),
        command(workloads.FINE_TUNING),
        command(workloads.SAMPLING),
        command(workloads.SAMPLING, on_onnx_runtime=True),
    ],
    "small": [partial(interfaces, SMALL)],
    "usual": [partial(interfaces, USUAL)],
    "large": [partial(interfaces, LARGE)],
}


def take_turns(part: Part, old: Bench, new: Bench) -> tuple[list[Figures], list[Figures]]:
    """Returns each binary's runs. Each goes first in every other round."""
    runs: dict[Bench, list[Figures]] = {old: [], new: []}
    for repeat in range(old.repeats):
        for bench in (new, old) if repeat % 2 else (old, new):
            runs[bench].append(part(bench))
    return runs[old], runs[new]


def is_slower(old: list[float], new: list[float]) -> bool:
    return median(new) > MOST_RATIO * median(old) and min(new) > MOST_RATIO * min(old)


def cells(old: list[float], new: list[float]) -> str:
    if not old:
        return " | | "
    ratio = f"{median(new) / median(old):.3f}" + (" (slower)" if is_slower(old, new) else "")
    return f"{1000 * median(old):,.1f} | {1000 * median(new):,.1f} | {ratio}"


def report(name: str, old: list[Figure], new: list[Figure]) -> bool:
    """Prints a row of a Markdown table, and returns whether the new binary is slower."""
    old_wall, new_wall = ([run.wall_s for run in runs] for runs in (old, new))
    old_cpu, new_cpu = ([run.cpu_s for run in runs if run.cpu_s] for runs in (old, new))
    print(f"| {name} | {cells(old_wall, new_wall)} | {cells(old_cpu, new_cpu)} |", flush=True)
    return is_slower(old_wall, new_wall) or (bool(old_cpu) and is_slower(old_cpu, new_cpu))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of Nottingham ABC files")
    parser.add_argument("old", type=Path, help="the binary to compare with")
    parser.add_argument("new", type=Path)
    quick = [name for name in SECTIONS if name != "large"]
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=quick)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    slower = []
    with tempfile.TemporaryDirectory() as scratch:
        old, new = (
            Bench(binary.resolve(), args.corpus.resolve(), Path(scratch), args.repeats)
            for binary in (args.old, args.new)
        )
        for section in args.only:
            print(
                f"\n| {section.capitalize()}, ms | Old | New | Ratio | Old CPU | New CPU | Ratio |"
            )
            print("|---|---|---|---|---|---|---|")
            for part in SECTIONS[section]:
                old_runs, new_runs = take_turns(part, old, new)
                for name in old_runs[0]:
                    before = [run[name] for run in old_runs]
                    after = [run[name] for run in new_runs]
                    if report(name, before, after):
                        slower.append(f"{name} ({section})")
    if slower:
        sys.exit(f"slower: {'; '.join(slower)}")


if __name__ == "__main__":
    main()
