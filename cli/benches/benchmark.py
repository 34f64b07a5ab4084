"""Measures tunefinch beside its peers, on Linux, and prints the tables of docs/performance.md.

Exits with 1 if a target is missed. Run it on an otherwise idle machine.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from harness import Bench, cpu_has

THESIS_EVALUATIONS_PER_S = 1000


def album(bench: Bench) -> None:
    runs = [bench.tunefinch(f"album --threads 2 --seed {n}") for n in range(bench.repeats)]
    bench.report("`album` from an empty home, s", median(run.wall_s for run in runs), most=30)
    bench.report("Its peak memory, MB", max(run.peak_mb for run in runs), most=500)


def search(bench: Bench) -> None:
    """Each of our runs stands between two of the peer's, since a shared machine drifts."""
    evaluations = 200_000
    peer = [bench.peer("peer_search.py", "speed")["evaluations_per_cpu_s"]]
    rates, ratios, speedups = [], [], []
    for seed in range(bench.repeats):
        command = f"discover --evaluations {evaluations} --seed {seed} --threads"
        one, two = bench.tunefinch(f"{command} 1"), bench.tunefinch(f"{command} 2")
        if one.result["digest"] != two.result["digest"]:
            sys.exit("one thread and two gave different digests")
        peer.append(bench.peer("peer_search.py", "speed")["evaluations_per_cpu_s"])
        rates.append(evaluations / one.cpu_s)
        ratios.append(rates[-1] / median(peer[-2:]))
        speedups.append(one.wall_s / two.wall_s)
    bench.report("`discover`, evaluations a CPU second", median(rates))
    bench.report("The numba peer", median(peer))
    bench.report("Ratio", median(ratios), least=3 if cpu_has("avx512_vbmi2") else 2)
    bench.report("Two threads over one", median(speedups), least=1.6)


def melody(bench: Bench) -> None:
    summary = bench.tunefinch("analyze CORPUS --summary").result
    bench.report("Nottingham tunes with characteristics", summary["tunes"], least=750)
    ranges = summary["characteristics"]
    seconds, rates, inside = [], [], []
    for seed in range(bench.repeats):
        run = bench.tunefinch(f"compose --fitness thesis --count 50 --seed {seed} --out new.abc")
        seconds.append(run.cpu_s)
        rates.append(run.result["evaluations"] / run.cpu_s)
        lines = bench.tunefinch("analyze new.abc", fresh=False).stdout.splitlines()
        good = {
            json.dumps(tune["notes"])
            for tune in map(json.loads, lines)
            if all(
                abs(value - ranges[name]["mean"]) <= ranges[name]["sd"]
                for name, value in tune["characteristics"].items()
            )
        }
        inside.append(len(good))
    bench.report("`compose --fitness thesis --count 50`, CPU s", median(seconds), most=25)
    bench.report("Different tunes inside all eight ranges", min(inside), least=48)
    bench.report("Evaluations a CPU second", median(rates))
    bench.report("Over the thesis's 1,000", median(rates) / THESIS_EVALUATIONS_PER_S, least=150)


SECTIONS: dict[str, Callable[[Bench], None]] = {"album": album, "search": search, "melody": melody}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of Nottingham ABC files")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--binary", type=Path, default=Path("target/release/tunefinch"))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.binary.resolve(), args.corpus.resolve(), Path(scratch), args.repeats)
        for name in args.only:
            print(f"\n| {name.capitalize()} | Figure | Target |\n|---|---|---|", flush=True)
            SECTIONS[name](bench)
    if bench.missed:
        sys.exit(f"missed: {'; '.join(bench.missed)}")


if __name__ == "__main__":
    main()
