"""A second opinion on generated tunes, by another model on other features than judge_tunes.py's.

Logistic regression on TF-IDF counts of every run of one to four moves, a move being a note's
length and the interval to the next. Prints the cross-validated AUC as JSON; 0.5 is chance.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from judge_tunes import Tune, melody, spell, split_tunes
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline


def read(paths: list[Path]) -> list[Tune]:
    with tempfile.TemporaryDirectory() as folder:
        found = [melody(abc, Path(folder)) for path in paths for abc in split_tunes(path)]
    return [tune for tune in found if tune]


def paired(real: list[Tune], generated: list[Tune]) -> list[Tune]:
    """Each generated tune after a real one of its meter and about its length."""
    pool, tunes = random.Random(0).sample(real, len(real)), []
    for tune in generated:
        alike = [other for other in pool if other.metre == tune.metre]
        if alike:
            partner = min((abs(other.bars - tune.bars), at) for at, other in enumerate(alike))[1]
            pool.remove(alike[partner])
            tunes += [alike[partner], tune]
    return tunes


def main() -> None:
    corpus, book = map(Path, sys.argv[1:])
    tunes = paired(read(sorted(corpus.glob("*.abc"))), read([book]))
    alphabet: dict[tuple[int, int], str] = {}
    labels = [at % 2 for at in range(len(tunes))]
    # A function, since the vectoriser's own analysers would merge moves spelled as white space.
    runs = TfidfVectorizer(analyzer=runs_of, sublinear_tf=True, min_df=2)
    odds = cross_val_predict(
        make_pipeline(runs, LogisticRegression(C=10, max_iter=1000)),
        [spell(tune, alphabet) for tune in tunes],
        labels,
        groups=[at // 2 for at in range(len(tunes))],
        cv=GroupKFold(5),
        method="predict_proba",
    )
    print(json.dumps({"auc": roc_auc_score(labels, odds[:, 1])}))


def runs_of(moves: str) -> list[str]:
    return [moves[at : at + n] for n in range(1, 5) for at in range(len(moves) - n + 1)]


if __name__ == "__main__":
    main()
