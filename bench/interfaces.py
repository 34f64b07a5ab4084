"""Times every command, gRPC call and explorer request, on a small input and on a large one.

A usual home has had a default search and 300 tunes; the large one has ten times that.
"""

import http.cookiejar
import json
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import grpc
from chord_roots import without_chords
from harness import Bench, Figure, Figures, first_line, timed

PROTOS = Path(__file__).parents[1] / "proto"
CALLS = 7
KINDS = ("Command", "gRPC call", "Explorer's request")


@dataclass(frozen=True)
class Size:
    evaluations: int
    tunes: int
    sounds: int  # Written out.
    tracks: int
    seconds: int  # Of audio.
    book: int  # Tunes in the tunebook.
    networks: int


SMALL = Size(evaluations=2000, tunes=3, sounds=5, tracks=1, seconds=1, book=10, networks=5)
USUAL = Size(100_000, tunes=300, sounds=100, tracks=8, seconds=10, book=1000, networks=100)
LARGE = Size(1_000_000, tunes=3000, sounds=1000, tracks=80, seconds=100, book=10_000, networks=1000)


def write_book(bench: Bench, tunes: int) -> None:
    text = "\n".join(path.read_text() for path in sorted(bench.corpus.glob("*.abc")))
    all_tunes = ["X:" + tune for tune in text.split("\nX:")[1:]]
    (bench.scratch / "book.abc").write_text("\n".join((all_tunes * 10)[:tunes]))
    # The first tune, played over and over: a minute for each 1,000 tunes of the book.
    head, body = all_tunes[1].split("\nK:", 1)
    key, body = body.split("\n", 1)
    (bench.scratch / "long.abc").write_text(
        f"{head}\nK:{key}\n" + (body.strip() + "\n") * max(1, tunes // 1000)
    )


def commands(bench: Bench, size: Size) -> tuple[Figures, list[str]]:
    """Also returns the ids of two sounds and a tune."""
    figures: Figures = {}

    def run(name: str, line: str) -> list[Any]:
        done = bench.tunefinch(line, fresh=False)
        figures[f"`{name}`"] = done.figure
        return [json.loads(line) for line in done.stdout.splitlines()[: max(size.networks, 2)]]

    run(
        "discover --out",
        f"discover --seed 31 --evaluations {size.evaluations} --count {size.sounds} --out s",
    )
    composing = f"compose --seed 31 --count {size.tunes} --effort quick --out t.abc"
    tune = run("compose --effort quick", composing)[0]["tunes"][0]["id"]
    a, b = (sound["id"] for sound in run("archive list --pitched", "archive list --pitched")[:2])
    networks = [json.loads(path.read_text()) for path in (bench.scratch / "s").glob("*.json")]
    (bench.scratch / "networks.json").write_text(json.dumps(networks))
    elsewhere, tenth = "--home other", size.evaluations // 10
    for name, rest in {
        "archive list": "",
        "archive list --sort": "brightness --limit 10",
        "archive show": a,
        "archive nearest": a,
        "archive star": a,
        "archive verify": "",
        "archive backup": "b.gz",
        "archive restore": "b.gz --home restored",
        "archive salvage": "rest.gz",
        "archive remove": f"{a} --force --home restored",
        "archive compact": "--force --home restored",
        "archive import": f"networks.json {elsewhere}",
        "status": "",
        "jobs list": "",
        "jobs wait": "2 --out again.abc",
        "export": f"{a} --format sfz --out e",
        "export --count": f"{size.sounds // 5} --format wav --out pack",
        "render": f"networks.json --index 1 --seconds {size.seconds} --out r.wav",
        "morph": f"{a} {b} --seconds {size.seconds} --out m.wav",
        "play": f"long.abc --sound {a} --out p.wav",
        "analyze": "book.abc",
        "analyze r.wav": "",
        "harmonize": "bare.abc --out h.abc",
        "sample": f"--seed 31 --count {size.tunes} --out n.abc {elsewhere}",
        "discover --like": f"{a} --seed 31 --evaluations {tenth} --archive like",
        "discover --match": f"r.wav --seed 31 --evaluations {tenth} --archive match",
        "train": f"book.abc --name own --seed 31 --epochs 1 {elsewhere}",
        "style show": "nottingham",
        "style export": "nottingham",
        "style import": f"nottingham.style --name copy {elsewhere}",
        "album": f"--seed 31 --tracks {size.tracks} --evaluations {6 * tenth} --home album-home",
    }.items():
        run(name, f"{name} {rest}")
    return figures, [a, b, tune]


def served(pid: int, calls: dict[str, Callable[[], object]]) -> Figures:
    """The median of a few calls, or one if it is slow; and the server's peak during them."""
    figures = {}
    for name, call in calls.items():
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        seconds: list[float] = []
        while len(seconds) < CALLS and sum(seconds) < 1:
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
        peak_kb = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        figures[name] = Figure(median(seconds), int(peak_kb) / 1024)
    return figures


def grpc_calls(bench: Bench, url: str, ids: list[str]) -> dict[str, Callable[[], object]]:
    sources = sorted(PROTOS.glob("tunefinch/v1/*.proto"))
    outputs = [f"--{kind}_out={bench.scratch}" for kind in ("python", "grpc_python")]
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *sources], check=True
    )
    sys.path.append(str(bench.scratch))
    modules = [
        import_module(f"tunefinch.v1.{path.stem}_pb2{end}")
        for path in sources
        for end in ("", "_grpc")
    ]
    names = {name: value for module in modules for name, value in vars(module).items()}
    channel = grpc.insecure_channel(
        url.removeprefix("http://"), [("grpc.max_receive_message_length", -1)]
    )
    token = [("authorization", "Bearer " + (bench.scratch / "home/token").read_text().strip())]

    def call(method: str, request: Any, **fields: Any) -> Any:
        """`request` is a message's name, or a stream of messages."""
        service, verb = method.split(".")
        message = names[request](**fields) if isinstance(request, str) else request
        reply = getattr(names[f"{service}Stub"](channel), verb)(message, metadata=token)
        return list(reply) if isinstance(reply, Iterator) else reply

    def chunks(file: str, message: str) -> Iterator[Any]:
        with (bench.scratch / file).open("rb") as stream:
            while data := stream.read(1 << 20):
                yield names[message](data=data)

    style = call("Styles.List", "ListStylesRequest").styles[0].hash
    job = call("Jobs.Submit", "JobRequest", discover={}, archive="idle").id
    unary: dict[str, tuple[str, dict[str, Any]]] = {
        "Cluster.Status": ("StatusRequest", {}),
        "Archive.List": ("ListRequest", {"page_size": 10_000}),
        "Archive.Get": ("GetRequest", {"ids": ids * 33}),
        "Archive.Nearest": ("NearestRequest", {"id": ids[0], "count": 100}),
        "Archive.Star": ("StarRequest", {"ids": ids, "starred": True}),
        "Jobs.Submit": ("JobRequest", {"compose": {}, "archive": "idle"}),
        "Jobs.Wait": ("WaitRequest", {"id": job}),
        "Jobs.List": ("ListJobsRequest", {}),
        "Jobs.Cancel": ("JobId", {"id": job}),
        "Jobs.Resume": ("JobId", {"id": job}),
        "Styles.List": ("ListStylesRequest", {}),
        "Styles.Import": ("ImportStyleRequest", {"name": "copy", "hash": style, "replace": True}),
        "Blobs.Get": ("BlobHash", {"hash": style}),
        "Nodes.FetchSounds": ("FetchSoundsRequest", {"archive": "default", "until": 2**31}),
        "Backups.Verify": ("Scope", {}),
        "Backups.Backup": ("Scope", {}),
    }

    def bound(method: str) -> Callable[[], object]:
        return lambda: call(method, unary[method][0], **unary[method][1])

    return {f"`{method}`": bound(method) for method in unary} | {
        "`Styles.Import` and `Remove`": lambda: (
            bound("Styles.Import")(),
            call("Styles.Remove", "RemoveStyleRequest", name="copy"),
        ),
        "`Blobs.Put`": lambda: call("Blobs.Put", chunks("book.abc", "Chunk")),
        "`Backups.Restore`": lambda: call("Backups.Restore", chunks("b.gz", "RestoreRequest")),
    }


def page_requests(bench: Bench, link: str, ids: list[str]) -> dict[str, Callable[[], object]]:
    cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
    browser, (sound, _, tune) = urllib.request.build_opener(cookies), ids
    browser.open(link).read()

    def ask(path: str, body: bytes | None = None, method: str | None = None) -> Callable[[], Any]:
        url, headers = f"{link.split('?')[0]}api/{path}", {"content-type": "application/json"}
        return lambda: browser.open(
            urllib.request.Request(url, body, headers, method=method)
        ).read()

    book = (bench.scratch / "book.abc").read_bytes()
    books = [{"name": "book.abc", "text": book.decode()}]
    train = json.dumps({"kind": "train", "name": "page", "replace": True, "books": books})
    breed = json.dumps(
        {"kind": "discover", "archive": "idle", "evaluations": 1000, "like": [sound]}
    )
    job = json.loads(ask("jobs", breed.encode())())["job"]
    return {
        "The page": lambda: browser.open(link).read(),
        "Jobs and nodes": ask("state?after=0"),
        "A page of sounds": ask("sounds?archive=default"),
        "A sound's take": ask(f"sounds/{sound}/take"),
        "Its details": ask(f"sounds/{sound}?archive=default"),
        "A key's loop": ask(f"sounds/{sound}/loop/60"),
        "Like a recording": ask(
            "sounds/nearest?archive=default", (bench.scratch / "r.wav").read_bytes()
        ),
        "Star": ask(f"entries/{sound}/star", b"true", "PUT"),
        "Download an SFZ": ask(f"entries/{sound}/download/sfz"),
        "A page of tunes": ask("tunes?archive=default"),
        "A tune's details": ask(f"tunes/{tune}"),
        "Its audio": ask(f"tunes/{tune}/audio?sound={sound}"),
        "Its score": ask(f"tunes/{tune}/score"),
        "A style's ranges": ask("styles/nottingham"),
        "Read a tunebook": ask("books?name=book.abc", book),
        "Start training": ask("jobs", train.encode()),
        "Start a search": ask("jobs", breed.encode()),
        "Cancel": ask(f"jobs/{job}/cancel", b"null"),
        "Resume": ask(f"jobs/{job}/resume", b"null"),
    }


def measure(bench: Bench, size: Size) -> list[Figures]:
    bench.empty_scratch()
    write_book(bench, size.book)
    (bench.scratch / "bare.abc").write_text(
        without_chords((bench.scratch / "book.abc").read_text())
    )
    of_commands, ids = commands(bench, size)
    with bench.running("coordinator --listen 127.0.0.1:0 --explore 127.0.0.1:0") as server:
        urls = first_line(server)
        link = json.loads(bench.tunefinch("explore --link", fresh=False).stdout)["url"]
        of_page = served(server.pid, page_requests(bench, link, ids))
        return [of_commands, served(server.pid, grpc_calls(bench, urls["url"], ids)), of_page]


def interfaces(bench: Bench) -> None:
    for kind, small, large in zip(
        KINDS,
        measure(bench, SMALL),
        measure(bench, LARGE),
        strict=True,
    ):
        print(f"\n| {kind} | Small, ms | MB | Large, ms | MB |\n|---|---|---|---|---|")
        for name in small:
            cells = (
                f"{1000 * own.wall_s:,.{int(own.wall_s < 0.01)}f} | {own.peak_mb:.0f}"
                for own in (small[name], large[name])
            )
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def everyday(bench: Bench) -> None:
    def seconds(line: str) -> float:
        return median(bench.tunefinch(line, fresh=False).wall_s for _ in range(CALLS))

    bench.tunefinch("discover --seed 31")
    bench.tunefinch("compose --seed 31 --count 300 --effort quick", fresh=False)
    bench.report("`--help`, ms", 1000 * seconds("--help"), most=50)
    bench.report("`archive list` on a usual home, ms", 1000 * seconds("archive list"), most=300)
    books = [Path(shutil.copy(book, bench.scratch)).name for book in bench.corpus.glob("*.abc")]
    # abc2midi writes its files beside the book, so a copy is converted.
    convert = ["sh", "-c", 'for book; do abc2midi "$book"; done; true', "sh", *books]
    ours, peer = (
        seconds("analyze CORPUS"),
        median(timed(convert, bench.scratch).wall_s for _ in range(CALLS)),
    )
    bench.report("`analyze` on the Nottingham tunes, ms", 1000 * ours)
    bench.report("abc2midi's time over that", peer / ours, least=1)
