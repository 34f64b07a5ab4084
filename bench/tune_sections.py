"""The benchmark's sections on composing: its speed, its tunes, and what migration does."""

import json
import sys
from statistics import mean, median
from typing import Any

import workloads
from harness import Bench
from playability import ROWS

# How many points worse than the corpus each row may be. The last two should be high.
ALLOWED_POINTS = (5, 5, 5, 5, 15, -15, -15)


def judge(bench: Bench, what: str, book: str) -> None:
    verdict = bench.peer("judge_tunes.py", str(bench.corpus), book)
    bench.report(f"{what}, `clean_share`", verdict["clean_share"], least=1)
    bench.report("`distinct_share`", verdict["distinct_share"], least=1)
    bench.report("`copied_run_p95`", verdict["copied_run_p95"], most=16)
    bench.report("`auc`", verdict["auc"])


def evolving(bench: Bench) -> None:
    """Our run stands between two of the peer's, since a shared machine drifts."""
    samples = bench.tunefinch("sample --count 100 --seed 101").result
    # These are the notes that are scored. Our models also read a few more, which lead up to them.
    notes = str(round(samples["characters"] / 2 / samples["found"]))
    for name, option in (("forward", ""), ("reversed", "--reversed")):
        bench.tunefinch(f"style export nottingham --out {name}.onnx {option}", fresh=False)
    peer = ("peer_scoring.py", "forward.onnx", "reversed.onnx", notes)
    before = bench.peer(*peer)
    usual = bench.tunefinch("compose --count 16 --seed 101 --threads 1 --archive a", fresh=False)
    fastest = mean(max(rates.values()) for rates in (before, bench.peer(*peer)))
    rate = usual.result["evaluations"] / usual.cpu_s
    bench.report("A usual tune, evaluations", usual.result["evaluations"] / 16, least=500)
    bench.report("Its CPU s", usual.cpu_s / 16, most=2.5)
    bench.report("Evaluations a CPU second", rate)
    bench.report(
        f"PyTorch, whole tunes of {notes} notes, as {max(before, key=before.get)}", fastest
    )
    bench.report("Ratio", rate / fastest, least=4)
    two = bench.tunefinch("compose --count 16 --seed 101 --threads 2")
    if two.result["digest"] != usual.result["digest"]:
        sys.exit("one thread and two gave different digests")
    bench.report("Peak memory on two threads, MB", two.peak_mb, most=500)
    for count in (8, 300):
        quick = bench.tunefinch(f"compose --count {count} --seed 101 --effort quick")
        bench.report(f"A quick tune of {count}, CPU s", quick.cpu_s / count, most=0.1)


def analysed(bench: Bench, path: str) -> list[Any]:
    """What `analyze` says of each tune, and whether its `R:` field calls it a hornpipe."""
    lines = bench.tunefinch(f"analyze {path}", fresh=False).stdout.splitlines()
    tunes = list(map(json.loads, lines))
    books = {file: (bench.scratch / file).read_text() for file in {own["file"] for own in tunes}}
    for tune in tunes:
        text = "\n".join(books[tune["file"]].splitlines()[tune["line"] :][:12])
        tune["is_hornpipe"] = "r:hornpipe" in text.split("\nK:")[0].lower()
    return tunes


def composing(bench: Bench) -> None:
    run = bench.tunefinch(f"{workloads.COMPOSING} --seed 101")
    bench.report("`compose --count 300`, s", run.wall_s)
    for key, name in (("seed_fitness", "Its seeds' fitness"), ("fitness", "Its tunes' fitness")):
        bench.report(name, mean(tune[key] for tune in run.result["tunes"]))
    judge(bench, "Its tunes", "new.abc")
    second = bench.peer("second_judge.py", str(bench.corpus), "new.abc")
    bench.report("`auc` of the second classifier", second["auc"])
    playability(bench, analysed(bench, "new.abc"))


def playability(bench: Bench, tunes: list[Any]) -> None:
    """The rows about one dance need more of it than a default book holds."""
    dances = []
    for dance in ("slip-jig", "hornpipe"):
        bench.tunefinch(f"compose --type {dance} --count 24 --seed 101 --out {dance}.abc")
        dances += analysed(bench, f"{dance}.abc")
    corpus = analysed(bench, "CORPUS")
    for row, points in zip(ROWS, ALLOWED_POINTS, strict=True):
        usual = row.percentage(corpus)
        bound = {"most" if points > 0 else "least": round(usual + points, 1)}
        own = row.percentage(dances if row.is_about_a_dance else tunes)
        bench.report(f"{row.name}, % (Nottingham's is {usual:.0f})", own, **bound)


def migration(bench: Bench) -> None:
    """One seed gives the same plans either way, and each tune the same evaluations."""
    apart, joined = (
        bench.tunefinch(f"compose --count 32 --seed 101 {option}").result["tunes"]
        for option in ("--no-migration", "")
    )
    for name, tunes in (("without", apart), ("with", joined)):
        bench.report(f"Mean fitness {name} migration", mean(tune["fitness"] for tune in tunes))
    thesis = "compose --count 50 --fitness thesis --seed"
    without, with_it = (
        median(
            bench.tunefinch(f"{thesis} {seed} {option}").result["evaluations"]
            for seed in range(bench.repeats)
        )
        for option in ("--no-migration", "")
    )
    bench.report("`--fitness thesis`, evaluations with it over those without", with_it / without)
