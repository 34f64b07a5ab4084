"""Measures tunefinch beside its peers, on Linux, and prints the tables of docs/performance.md.

Exits with 1 if a target is missed. Run it on an otherwise idle machine.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import workloads
from chord_roots import shares, without_chords
from cluster_sections import cluster, explorer
from harness import Bench, with_onnx_runtime
from interfaces import everyday, interfaces
from sound_sections import instruments, matching, variety
from tune_sections import composing, evolving, judge, migration

THESIS_EVALUATIONS_PER_S = 1000
REGULARISED = (
    "--cells 224 --epochs 40 --dropout 0.25 --transpose 0.3 --weight-decay 0.1"
    " --learning-rate 0.005 --schedule cosine"
)


def album(bench: Bench) -> None:
    runs = [bench.tunefinch(f"{workloads.ALBUM} --seed {n}") for n in range(bench.repeats)]
    bench.report("`album` from an empty home, s", median(run.wall_s for run in runs), most=10)
    bench.report("Its peak memory, MB", max(run.peak_mb for run in runs), most=500)


def search(bench: Bench) -> None:
    """Each of our runs stands between two of the peer's, since a shared machine drifts."""
    evaluations = workloads.SEARCH_EVALUATIONS
    peer = [bench.peer("peer_search.py", "speed")["evaluations_per_cpu_s"]]
    rates, ratios, speedups = [], [], []
    for seed in range(bench.repeats):
        command = f"{workloads.SEARCH} --seed {seed} --threads"
        one, two = bench.tunefinch(f"{command} 1"), bench.tunefinch(f"{command} 2")
        if one.result["digest"] != two.result["digest"]:
            sys.exit("one thread and two gave different digests")
        peer.append(bench.peer("peer_search.py", "speed")["evaluations_per_cpu_s"])
        rates.append(evaluations / one.cpu_s)
        ratios.append(rates[-1] / median(peer[-2:]))
        speedups.append(one.wall_s / two.wall_s)
    bench.report("`discover`, evaluations a CPU second", median(rates))
    bench.report("The numba peer", median(peer))
    bench.report("Ratio", median(ratios), least=4 if bench.has_avx512 else 2.5)
    bench.report("Two threads over one", median(speedups), least=1.6)
    long = bench.tunefinch(f"discover --evaluations {10 * evaluations} --seed 0 --threads 1")
    kept = 10 * evaluations / long.cpu_s / median(rates)
    bench.report("The rate at 2,000,000 evaluations, over that", kept, least=0.75)


def melody(bench: Bench) -> None:
    summary = bench.tunefinch("analyze CORPUS --summary").result
    bench.report("Nottingham tunes with characteristics", summary["tunes"], least=750)
    ranges = summary["characteristics"]
    seconds, rates, inside, densities = [], [], [], []
    for seed in range(bench.repeats):
        run = bench.tunefinch(f"{workloads.THESIS_EA} --seed {seed}")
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
        densities += [len(tune["notes"]) / 32 for tune in map(json.loads, lines)]
    bench.report("`compose --fitness thesis --count 50`, CPU s", median(seconds), most=25)
    bench.report("Different tunes inside all eight ranges", min(inside), least=48)
    bench.report("Their notes a bar", median(densities), least=4)
    bench.report("Evaluations a CPU second", median(rates))
    bench.report("Over the thesis's 1,000", median(rates) / THESIS_EVALUATIONS_PER_S, least=400)


def training(bench: Bench) -> None:
    before = bench.peer("peer_lstm.py")
    thesis = f"{workloads.THESIS_TRAINING} --seed 1"
    run = bench.tunefinch(thesis if bench.has_avx512 else f"{thesis} --f32")
    sampling = "sample --style t --count 3000 --seed 1 --threads 1 --out t.abc"
    sampled = bench.tunefinch(sampling, fresh=False, env=with_onnx_runtime())
    after = bench.peer("peer_lstm.py")

    def peer(name: str) -> float:
        return float(median(rates[name]["chars_per_cpu_s"] for rates in (before, after)))

    rate, has_bf16 = run.result["characters"] / run.cpu_s, "torch_train_bf16" in before
    bench.report("`--recipe thesis`, held-out loss", run.result["validation_loss"], most=1.0)
    bench.report("Its characters a CPU second", rate)
    bench.report("Over PyTorch f32", rate / peer("torch_train_f32"), least=2)
    if has_bf16:
        bench.report("Over PyTorch bf16", rate / peer("torch_train_bf16"), least=2)
    rate = sampled.result["characters"] / sampled.cpu_s
    bench.report("Sampling it on ONNX Runtime, characters a CPU second", rate)
    bench.report("Over Python's onnxruntime", rate / peer("onnxruntime_sample_b64"), least=1)


def regularised(bench: Bench) -> None:
    run = bench.tunefinch(f"train CORPUS --name t --recipe thesis --seed 1 {REGULARISED}")
    bench.report("With dropout and transposition, loss", run.result["validation_loss"], most=0.88)


def sampling(bench: Bench) -> None:
    for env in (with_onnx_runtime(), None):
        cold = [bench.tunefinch("sample --count 1", env=env) for _ in range(bench.repeats)]
        run = bench.tunefinch(f"{workloads.SAMPLING} --seed 101", env=env)
        backend, rate = run.result["backend"], run.result["characters"] / run.cpu_s
        bench.report(f"Built-in style on {backend}, characters a CPU second", rate)
        bench.report("One tune from a cold start, s", median(one.wall_s for one in cold), most=1)
    judge(bench, "`sample --count 300`", "new.abc")
    workloads.write_small_book(bench)
    run = bench.tunefinch(workloads.FINE_TUNING, fresh=False)
    bench.report("Fine-tuning on 30 tunes, s", run.wall_s, most=60)


def harmonizing(bench: Bench) -> None:
    books = [path.read_text() for path in sorted(bench.corpus.glob("*.abc"))]
    tunes = [tune for book in books for tune in re.split(r"(?m)^(?=X:)", book)[1:]]
    held_out = "\n".join(tunes[9::10])
    (bench.scratch / "written.abc").write_text(held_out)
    (bench.scratch / "bare.abc").write_text(without_chords(held_out))
    bench.tunefinch("harmonize bare.abc --out found.abc --force", fresh=False)
    written, found = (
        list(map(json.loads, bench.tunefinch(f"analyze {book}", fresh=False).stdout.splitlines()))
        for book in ("written.abc", "found.abc")
    )
    ours, tonic = shares(written, found)
    bench.report("`harmonize`, share of strong beats with the written root", ours, least=0.7)
    bench.report("Always choosing the tonic", tonic)


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__: section
    for section in (
        *(album, search, melody),
        *(training, regularised, sampling),
        *(evolving, composing, migration, harmonizing),
        *(variety, matching, instruments),
        *(cluster, explorer, everyday, interfaces),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of Nottingham ABC files")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--binary", type=Path, default=Path("target/release/tunefinch"))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="for a binary built without AVX-512")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.binary.resolve(), args.corpus.resolve(), Path(scratch), args.repeats)
        if args.avx2:
            bench.keep_peers_to_avx2()
        for name in args.only:
            print(f"\n| {name.capitalize()} | Figure | Target |\n|---|---|---|", flush=True)
            SECTIONS[name](bench)
    if bench.missed:
        sys.exit(f"missed: {'; '.join(bench.missed)}")


if __name__ == "__main__":
    main()
