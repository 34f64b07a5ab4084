"""The commands that both the benchmark and the comparison time. Each still needs a seed."""

from harness import Bench

SEARCH_EVALUATIONS = 200_000

ALBUM = "album --threads 2"
SEARCH = f"discover --evaluations {SEARCH_EVALUATIONS}"
CLUSTER_SEARCH = "discover --evaluations 300000"
THESIS_EA = "compose --fitness thesis --count 50 --out new.abc"
THESIS_TRAINING = "train CORPUS --name t --recipe thesis --epochs 20 --threads 1"
SAMPLING = "sample --count 300 --threads 1 --out new.abc"
COMPOSING = "compose --count 300 --threads 2 --out new.abc"
FINE_TUNING = "train book.abc --name mine --from nottingham"


def write_small_book(bench: Bench) -> None:
    """Writes the 30 tunes that FINE_TUNING reads."""
    waltzes = (bench.corpus / "waltzes.abc").read_text().split("\nX:")[:30]
    (bench.scratch / "book.abc").write_text("\nX:".join(waltzes))
