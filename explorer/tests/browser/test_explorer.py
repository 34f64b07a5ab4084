"""Drives the explorer in Chromium. TUNEFINCH names the binary; SCREENSHOTS, a folder to fill."""

import gzip
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = '<img src=x onerror="window.wasRun=1"><b>Bold & Bad</b>'
# Notes what reaches the speakers, and stands in for a MIDI keyboard.
SPIES = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...args) {
  const samples = this.buffer.getChannelData(0);
  const rms = Math.sqrt(samples.reduce((sum, x) => sum + x * x, 0) / samples.length);
  played.push({ rms, seconds: this.buffer.duration, loop: this.loop, rate: this.playbackRate.value,
                running: this.context.state });
  start.apply(this, args);
};
window.midi = { name: "Test keys", state: "connected" };
navigator.requestMIDIAccess = async () => ({ inputs: new Map([[1, midi]]) });
"""
BUILT_IN = ["nottingham", "oneill", "ryan", "aird"]

expect.set_options(timeout=60_000)


class Home:
    def __init__(self, folder):
        self.folder = folder

    def command(self, *words):
        return [os.environ["TUNEFINCH"], *map(str, words), "--home", self.folder / "home", "--json"]

    def run(self, *words):
        done = subprocess.run(self.command(*words), cwd=self.folder, capture_output=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def explorer(home):
    with subprocess.Popen(home.command("explore"), stdout=subprocess.PIPE) as process:
        yield process
        process.terminate()


@pytest.fixture
def errors():
    said = []
    yield said
    assert said == []


@pytest.fixture
def page(explorer, errors):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 850})
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.add_init_script(SPIES)
        page.goto(json.loads(explorer.stdout.readline())["url"])
        yield page


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def heard(page, action):
    """What starts to play after `action`."""
    page.evaluate("played.length = 0")
    action()
    for _ in range(600):
        if played := page.evaluate("played[0]"):
            assert played["rms"] > 0.01, played
            return played
        page.wait_for_timeout(50)
    raise AssertionError("nothing was played")


def look(page, name):
    """Checks that the view fits a phone, and saves it wide and narrow if asked to."""
    wide = page.viewport_size
    for scheme, size in [("dark", {"width": 375, "height": 740}), ("light", wide)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        page.wait_for_timeout(150)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{name}-{size['width']}.png", full_page=True)


def download(page, label):
    with page.expect_download() as started:
        button(page, f"Download {label}").click()
    return started.value.path()


def test_from_an_empty_home_to_an_instrument(home, page):
    expect(page.get_by_text("This archive has no sounds yet.")).to_be_visible()
    assert "key=" not in page.url
    look(page, "empty")
    page.locator("#effort").select_option("Quick")
    button(page, "Start a search").click()
    found = home.run("jobs", "wait", 1)[0]["found"]
    expect(page.locator("#shown")).to_have_text(f"{found:,} sounds")

    # The keyboard finds the sound nearest the middle of the map, and the pointer one there too.
    page.locator("#show").select_option("Pitched")
    assert heard(page, lambda: page.locator("#map").press("ArrowUp"))["seconds"] == 2.5
    expect(page.locator("#neighbours button")).to_have_count(8)
    box = page.locator("#map").bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    heard(page, lambda: page.mouse.move(*middle))
    assert heard(page, lambda: page.mouse.click(*middle))["running"] == "running"
    sound = page.locator("#sound-id").inner_text()
    button(page, "☆ Star").click()
    expect(page.locator("#starred button")).to_have_count(1)
    assert [entry["id"] for entry in home.run("archive", "list", "--starred")] == [sound]

    note = heard(page, lambda: page.keyboard.down("w"))
    assert note["loop"] and note["rate"] == pytest.approx(2 ** (1 / 12))
    page.keyboard.up("w")
    button(page, "G3").hover()
    heard(page, page.mouse.down)
    page.mouse.up()
    button(page, "Use a MIDI keyboard").click()
    expect(page.locator("#midi-state")).to_have_text("Listening to Test keys")
    heard(page, lambda: page.evaluate("midi.onmidimessage({data: [0x90, 60, 100]})"))
    expect(page.locator("#keys .down")).to_have_count(1)
    page.evaluate("midi.onmidimessage({data: [0x90, 60, 0]})")
    expect(page.locator("#keys .down")).to_have_count(0)

    page.locator("#show").select_option("All")
    with page.expect_request("**/api/jobs") as asked:
        button(page, "More like these (1 starred)").click()
    assert asked.value.post_data_json["like"] == [sound]
    expect(page.locator("#found-by option")).to_have_count(3)
    bred = home.run("jobs", "wait", 2)[0]["found"]
    assert bred > 0
    expect(page.locator("#shown")).to_have_text(f"{found + bred:,} sounds")

    with zipfile.ZipFile(download(page, "SFZ")) as packed:
        regions = packed.read(f"{sound}.sfz").decode().split("sample=")[1:]
        assert len(regions) == 29
        assert all(packed.read(region.split()[0]).startswith(b"RIFF") for region in regions)

    (home.folder / "network.json").write_bytes(download(page, "JSON").read_bytes())
    home.run("render", "network.json", "--out", "recording.wav")
    dropped = page.evaluate_handle(
        """bytes => {
          const files = new DataTransfer();
          files.items.add(new File([new Uint8Array(bytes)], "recording.wav"));
          return files;
        }""",
        list((home.folder / "recording.wav").read_bytes()),
    )
    page.dispatch_event("#map", "drop", {"dataTransfer": dropped})
    nearest = home.run("archive", "nearest", "recording.wav", "--count", 8)
    expect(page.locator("#matches button")).to_contain_text([entry["id"][:6] for entry in nearest])
    look(page, "sounds")

    page.get_by_role("link", name="Tunes").click()
    page.locator("#dance").select_option("jig")
    page.locator("#key").fill("e minor")
    button(page, "Compose").click()
    expect(page.locator("#tunes button")).to_have_count(8)
    third = page.locator("#tunes button").nth(2)
    third.click()
    expect(page.locator("#tune-title")).to_have_text(third.locator("span").first.inner_text())
    expect(page.locator("#abc")).to_contain_text("R:jig")
    expect(page.locator("#tune-facts")).to_contain_text("Em, ")
    expect(page.locator("#characteristics svg")).to_have_count(8)
    assert (
        page.locator("#score").evaluate("image => image.decode().then(() => image.naturalWidth)")
        > 300
    )
    page.locator("#player").select_option(sound)
    assert heard(page, button(page, "Play").click)["seconds"] > 10
    cursor = page.locator("#roll .cursor")
    expect(cursor).not_to_have_attribute("transform", cursor.get_attribute("transform"))
    assert download(page, "MIDI").read_bytes().startswith(b"MThd")
    look(page, "tunes")
    page.keyboard.press("Escape")
    expect(page.locator("#play")).to_have_text("Play")
    button(page, "Sample").click()
    expect(page.locator("#tunes button")).to_have_count(16)


def test_markup_in_titles_stays_text_and_a_book_trains_a_style(home, page):
    other = Home(home.folder / "other")
    other.folder.mkdir()
    composed = other.run("compose", "--count", 12, "--seed", 1, "--effort", "quick")[0]
    title = composed["tunes"][-1]["title"]
    other.run("archive", "backup", "plain.gz")
    lines = gzip.decompress((other.folder / "plain.gz").read_bytes()).decode()
    marked = lines.replace(title, json.dumps(MARKUP)[1:-1])
    (home.folder / "marked.gz").write_bytes(gzip.compress(marked.encode()))
    home.run("archive", "restore", "marked.gz")

    page.get_by_role("link", name="Tunes").click()
    expect(page.locator("#tune-title")).to_have_text(MARKUP)
    expect(page.locator("#tunes")).to_contain_text(MARKUP)
    expect(page.locator("#abc")).to_contain_text(MARKUP)

    book = home.folder / "My Book.abc"
    book.write_text(composed["abc"].replace(title, MARKUP), encoding="utf-16")
    page.locator("#books").set_input_files(book)
    expect(page.locator("#book-contents")).to_contain_text(MARKUP)
    assert page.locator("main b, main img:not(#score)").count() == 0
    assert page.evaluate("window.wasRun") is None
    button(page, "Train").click()
    expect(page.locator("#style option")).to_have_text([*BUILT_IN, "My-Book"])
    page.reload()
    expect(page.locator("#style")).to_have_value("nottingham")

    page.get_by_role("link", name="Sounds").click()
    page.locator("#effort").select_option("Long")
    button(page, "Search for sounds").click()
    page.get_by_role("link", name="Jobs").click()
    expect(page.locator("#losses polyline")).to_have_count(2)
    expect(page.locator("#nodes")).to_contain_text("worker")
    expect(page.locator("#jobs li").first).not_to_contain_text(" 0 evaluations")
    look(page, "jobs")
    button(page, "Cancel job 3").click()
    expect(page.locator("#jobs li").first).to_contain_text("stopped")
    assert home.run("jobs", "list")[2]["state"] == "stopped"
    button(page, "Resume job 3").click()
    expect(page.locator("#jobs li").first).to_contain_text("running")


def test_another_archive_is_searched_by_its_own_method_and_kept_on_reload(home, page):
    found = home.run("discover", "--descriptors", "temporal", "--evaluations", 300)[0]["found"]
    page.locator("#archive").select_option("temporal")
    page.reload()
    expect(page.locator("#shown")).to_have_text(f"{found} sounds")
    page.locator("#across").select_option("Pulse depth")
    home.run("archive", "star", home.run("archive", "list", "--archive", "temporal")[0]["id"])
    expect(page.locator("#starred button")).to_have_count(1)
    button(page, "Search for sounds").click()
    expect(page.locator("#shown")).not_to_have_text(f"{found} sounds")


def test_what_a_command_removes_leaves_the_page(home, page):
    home.run("discover", "--evaluations", 300)
    found = home.run("discover", "--evaluations", 300)[0]
    expect(page.locator("#shown")).to_have_text(f"{found['archive_size']} sounds")
    home.run("archive", "remove", "--job", 2, "--force")
    home.run("jobs", "remove", 2, "--force")
    expect(page.locator("#shown")).to_have_text(f"{found['archive_size'] - found['found']} sounds")
    page.get_by_role("link", name="Jobs").click()
    expect(page.locator("#jobs li")).to_have_count(1)


def test_failures_show_in_plain_words(explorer, page, errors):
    page.get_by_role("link", name="Tunes").click()
    expect(page.locator("#style option")).to_have_text(BUILT_IN)
    page.locator("#key").fill("G# lydian")
    button(page, "Compose").click()
    expect(page.locator("#message")).to_contain_text("would need over seven sharps or flats")
    look(page, "failure")
    explorer.terminate()
    expect(page.locator("#connection")).to_contain_text("Is tunefinch still running?")
    page.close()
    # The browser itself logs each request that fails.
    errors[:] = [said for said in errors if not said.startswith("Failed to load resource")]
