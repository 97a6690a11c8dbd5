"""Dropping the pairs that a model finds least likely, which are mostly wrong ones."""

import itertools
import logging
from pathlib import Path

import numpy as np

from t2t_keras.base.progress import with_progress
from t2t_keras.corpus.texts import Texts
from t2t_keras.training.data.encoding import as_seen
from t2t_keras.training.data.other_models import Helper, as_line, read_rows
from t2t_keras.translation.scoring import likelihoods
from t2t_keras.translation.translator import Translator

SHOWN_PAIRS, SHOWN_CHARACTERS = 5, 70

log = logging.getLogger(__name__)


def without_worst(texts: Texts, scorer: Helper, share: float) -> Texts:
    count = min(round(share * texts.count), texts.count - 1)

    def write_worst(translator: Translator, path: Path) -> None:
        # As training will see them, or a placeholder would make a right pair unlikely.
        sent = as_seen(texts.train(), scorer.config, translator.trained.vocabularies.source)
        scored = (each.mean for each in likelihoods(translator.trained, translator.engine, sent))
        scores = np.fromiter(with_progress(scored, "Scoring", texts.count), float)
        worst = np.argsort(scores, kind="stable")[:count].tolist()
        wanted = set(worst)
        pairs = {n: pair for n, pair in enumerate(texts.train()) if n in wanted}
        with path.open("wb") as file:
            for n in worst:
                file.write(as_line(pairs[n]._asdict() | {"score": scores[n], "number": n}))

    path = scorer.answers([texts.digest, count, scorer.config.train_with_masks], write_worst)
    lines = [f"Dropped {count:,} pairs by --drop_worst={share:g}. {path} has them, worst first:"]
    for row in itertools.islice(read_rows(path), SHOWN_PAIRS):
        source, target = (row[side][:SHOWN_CHARACTERS] for side in ("source", "target"))
        lines.append(f"  {row['score']:6.2f}  {source!r}  {target!r}")
    log.info("\n".join(lines))
    dropped = np.zeros_like(texts.kept)
    dropped[np.flatnonzero(texts.kept)[[row["number"] for row in read_rows(path)]]] = True
    return texts.without(dropped)
