"""An engine that samples where another searches."""

import secrets
from collections.abc import Sequence

from t2t_keras.config.decoding import SamplingConfig
from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.splitting import Hypothesis, Ids


class SamplingEngine:
    """Its n best are n draws, in the order drawn. Their scores are those that a search gives."""

    def __init__(self, engine: Engine, trained: TrainedModel, config: SamplingConfig) -> None:
        seed = secrets.randbits(31) if config.seed is None else config.seed
        self.draw = engine.sampler(config.temperature, config.top_p, seed)
        self.score, self.align, self.sampler = engine.score, engine.align, engine.sampler
        self.workers, self.with_settings_of = engine.workers, engine.with_settings_of
        self.source, self.decoding = trained.vocabularies.source, trained.info.decoding

    def search(
        self, sources: Sequence[Ids], n_best: int, openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        if any(openings):
            return [[] for _ in sources]
        repeated = [source for source in sources for _ in range(n_best)]
        drawn = self.draw(repeated) if repeated else []
        scores = self.score(list(zip(map(self.source.framed, repeated), drawn, strict=True)))
        found = [
            Hypothesis(ids, score / self.decoding.length_penalty(len(ids)))
            for ids, score in zip(drawn, scores, strict=True)
        ]
        return [found[start : start + n_best] for start in range(0, len(found), n_best)]
