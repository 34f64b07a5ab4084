"""The benchmark's sections on separate nodes, and on the explorer's page."""

import shutil
import signal
import sys
import time
from statistics import median

from harness import Bench, first_line
from playwright.sync_api import sync_playwright
from workloads import CLUSTER_SEARCH

# Notes when a click lands, and when a sound starts.
SPIES = """
addEventListener("pointerdown", (event) => { window.clicked = event.timeStamp; }, true);
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...args) {
  window.delay = performance.now() - clicked;
  start.apply(this, args);
};
"""
# Resolves after the frame that first shows every sound.
MAP_IS_FULL = """async (wanted) => {
  const frame = () => new Promise(requestAnimationFrame);
  while (document.getElementById("shown")?.textContent !== wanted) await frame();
  await frame();
  await frame();
  return performance.now();
}"""
# Pans by a key in every frame, and gives the time between frames.
PAN = """async () => {
  const [map, gaps] = [document.getElementById("map"), []];
  for (let frame = 0, last; frame < 240; frame++) {
    const key = frame % 8 < 4 ? "ArrowLeft" : "ArrowRight";
    map.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey: true }));
    const now = await new Promise(requestAnimationFrame);
    if (last) gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def on_two_workers(bench: Bench, job: str, freeze: bool = False) -> tuple[float, str]:
    """The job's seconds and digest. A frozen worker stops a second in, and its thread is
    replaced, so that only the freeze can cost time."""
    bench.empty_scratch()
    with bench.running("coordinator --listen 127.0.0.1:0") as coordinator:
        first_line(coordinator)
        worker = "worker --threads 1"
        with bench.running(worker) as first, bench.running(worker):
            start = time.perf_counter()
            bench.tunefinch(f"{job} --detach", fresh=False)
            if freeze:
                time.sleep(1)
                first.send_signal(signal.SIGSTOP)
                with bench.running(worker):
                    digest = bench.tunefinch("jobs wait 1", fresh=False).result["digest"]
            else:
                digest = bench.tunefinch("jobs wait 1", fresh=False).result["digest"]
            return time.perf_counter() - start, digest


def cluster(bench: Bench) -> None:
    shares, delays = [], []
    for seed in range(bench.repeats):
        job = f"{CLUSTER_SEARCH} --seed {seed}"
        embedded = bench.tunefinch(f"{job} --threads 2")
        (apart_s, digest), (frozen_s, frozen_digest) = (
            on_two_workers(bench, job, freeze) for freeze in (False, True)
        )
        if not embedded.result["digest"] == digest == frozen_digest:
            sys.exit("a cluster gave another digest")
        shares.append(embedded.wall_s / apart_s)
        delays.append(frozen_s - apart_s)
    bench.report("Two one-thread workers, over two embedded threads", median(shares), least=0.9)
    bench.report("Longest delay from a frozen worker, s", max(delays), most=15)


def explorer(bench: Bench) -> None:
    sounds = bench.tunefinch("discover --evaluations 400000 --seed 101").result["found"]
    bench.report("Sounds on the map", sounds, least=50_000)
    with bench.running("explore") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.add_init_script(SPIES)
        page.goto(first_line(server)["url"], wait_until="commit")
        full_ms = page.evaluate(MAP_IS_FULL, f"{sounds:,} sounds")
        bench.report("From the link to the whole map, s", full_ms / 1000, most=2)

        # With no hovering first, no sound has been fetched before its click.
        page.locator("#hover").uncheck()
        box, delays = page.locator("#map").bounding_box(), []
        assert box is not None
        for step in range(30):
            page.evaluate("window.delay = undefined")
            page.mouse.click(
                box["x"] + box["width"] * (0.35 + step / 100), box["y"] + box["height"] * 0.3
            )
            while (delay := page.evaluate("window.delay")) is None:
                page.wait_for_timeout(150)
            delays.append(delay)
            page.wait_for_timeout(20 * step)
        bench.report("From a click to the sound's start, median ms", median(delays))
        bench.report("The longest of 30, ms", max(delays), most=100)

        gaps = sorted(page.evaluate(PAN))
        bench.report("Frames a second while panning", 1000 * len(gaps) / sum(gaps), least=50)
        bench.report("Time between frames, 95th percentile, ms", gaps[len(gaps) * 95 // 100])
