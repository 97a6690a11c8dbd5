"""How likely a model finds given translations."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.corpus.pairs import Pair
from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.vocabulary.vocabulary import encode_pairs

CHUNK_PAIRS = 2000

log = logging.getLogger(__name__)


class Likelihood(NamedTuple):
    log_probability: float
    pieces: int  # Of the target. The end piece counts as one.

    @property
    def mean(self) -> float:
        return self.log_probability / self.pieces


def likelihoods(
    trained: TrainedModel, engine: Engine, pairs: Iterable[tuple[str, str]], warn: bool = True
) -> Iterator[Likelihood]:
    """A pair that is too long is cut, and its source keeps its end piece."""
    limit, stream, too_long = trained.info.max_length, map(_as_pair, pairs), 0
    while chunk := list(itertools.islice(stream, CHUNK_PAIRS)):
        encoded = encode_pairs(chunk, trained.vocabularies)
        too_long += sum(max(map(len, sides)) > limit for sides in encoded)
        cut = [(source[:-1][: limit - 1] + source[-1:], ids[:limit]) for source, ids in encoded]
        for score, (_, target) in zip(engine.score(cut), cut, strict=True):
            yield Likelihood(score, len(target))
    if too_long and warn:
        log.warning(
            f"{too_long:,} pairs are longer than the model's {limit} tokens, so only their starts "
            "are scored."
        )


def _as_pair(pair: tuple[str, str]) -> Pair:
    if isinstance(pair, str) or len(pair) != 2:
        raise UserError("Give a list of pairs, such as score([(source, target)]).")
    return Pair(*pair)
