"""The benchmark's sections on the variety of sounds, on matching and on instruments."""

import json
import random
from statistics import median

import numpy as np
import pysfizz
import soundfile
from harness import Bench
from numpy.typing import NDArray

RATE = 44_100
SEED = 101


def variety(bench: Bench) -> None:
    bench.tunefinch(f"discover --seed {SEED} --out sounds")
    score = bench.peer("score_sounds.py", "sounds")
    for name, least in (("audible_share", 0.99), ("distinct", 98), ("pitched_cells", 70)):
        bench.report(f"`discover --out`, `{name}`", score[name], least=least)

    peer = bench.peer("peer_search.py", "search", "--out", "peer", "--seed", str(SEED))
    peer_score = bench.peer("score_sounds.py", "peer")
    bench.report("pyribs CMA-MAE at 200,000 evaluations, CPU s", peer["search_cpu_s"])
    for name in ("spread", "distinct"):
        bench.report(f"Its `{name}`", peer_score[name])
    search_s = bench.tunefinch(f"discover --evaluations 200000 --seed {SEED} --threads 1").cpu_s
    bench.report("Our CPU time for as many, over its", search_s / peer["search_cpu_s"], most=0.25)
    budgets = {200_000: (1250, 1700), round(200 * peer["search_cpu_s"] / search_s) * 1000: None}
    for evaluations, targets in budgets.items():
        bench.tunefinch(f"discover --evaluations {evaluations} --count 2000 --seed {SEED} --out o")
        score = bench.peer("score_sounds.py", "o")
        for name, target in zip(("spread", "distinct"), targets or (None, None), strict=True):
            bench.report(f"Our `{name}` at {evaluations:,}", score[name], least=target)


def matching(bench: Bench) -> None:
    time = np.arange(RATE) / RATE
    number = np.arange(1, 60)
    tones = {
        "saw": (196, 1 / number),
        "square": (262, number % 2 / number),
        "clarinet": (165, np.where(number % 2, 1, 0.05) * np.exp(-number / 9) / number**0.8),
    }
    for name, (hz, levels) in tones.items():
        tone = levels @ np.sin(2 * np.pi * hz * np.outer(number, time))
        soundfile.write(bench.scratch / f"{name}.wav", 0.5 * tone / np.abs(tone).max(), RATE)
        line = f"discover --match {name}.wav --seed {SEED} --archive {name}"
        ours, chance = (
            bench.tunefinch(f"{line}-{method} --method {method}", fresh=False).result
            for method in ("improved", "random")
        )
        ratio = ours["mfcc_distance"] / chance["mfcc_distance"]
        bench.report(f"MFCC distance to a {name}, over random search's", ratio, most=0.5)


def cents_off(samples: NDArray[np.float64], key: int) -> float:
    """By the first lag at which the note is nearly as like itself as at any, refined further on."""
    fine, period = 8, RATE / (440 * 2 ** ((key - 69) / 12))
    window = np.hanning(len(samples))
    own, of_window = (
        np.fft.irfft(np.abs(np.fft.rfft(x, 2 * len(x))) ** 2, 2 * fine * len(x))[: fine * 6000]
        for x in (samples * window, window)
    )
    likeness = own / own[0] / (of_window / of_window[0])
    near = likeness[: int(4.5 * period * fine)].copy()
    near[: np.argmax(near < 0)] = 0
    first = int(np.argmax(near >= 0.95 * near.max()))
    lag = float(first + np.argmax(np.diff(likeness[first:]) < 0))
    for periods in (2, 4, 8, 16):
        if (periods + 1) * lag < len(likeness):
            low = round((periods - 0.05) * lag)
            lag = float(low + np.argmax(likeness[low : round((periods + 0.05) * lag)])) / periods
    return abs(1200 * float(np.log2(lag / fine / period)))


def instruments(bench: Bench) -> None:
    bench.tunefinch(f"discover --seed {SEED}")
    listed = bench.tunefinch("archive list --pitched", fresh=False).stdout.splitlines()
    good, seconds = 0, []
    for line in random.Random(SEED).sample(listed, 20):
        name = json.loads(line)["id"]
        seconds.append(bench.tunefinch(f"export {name} --format sfz", fresh=False).wall_s)
        synth = pysfizz.Synth(sample_rate=RATE)
        synth.load_sfz_file(bench.scratch / f"{name}.sfz")
        # sfizz loads a sample as it first plays it, and now and then runs dry, so the second counts.
        keys = sorted(2 * list(range(36, 97, 5)))
        notes = {key: synth.render_note(key, 100, 2.0, 2.0)[0] for key in keys}
        good += all(
            cents_off(note[RATE : RATE + 32_768], key) <= 5
            and note[-8192:].std() >= 0.7 * note[4096:12_288].std()
            for key, note in notes.items()
        )
    bench.report("Of 20 random pitched sounds, SFZs in tune and sustained", good, least=19)
    bench.report("`export --format sfz`, s", median(seconds))
