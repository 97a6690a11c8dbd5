"""What a new run starts from: nothing, pretrained stacks, or a parent."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.model import TransformerConfig
from t2t_keras.config.run import RunConfig
from t2t_keras.model.weights import Weights
from t2t_keras.pretrained.warm_start import WarmStart
from t2t_keras.storage.ctranslate2 import require_support
from t2t_keras.storage.trained import History, TrainedModel
from t2t_keras.training.architecture import (
    check_frozen,
    planned_architecture,
    with_free_settings,
    with_vocabularies,
)
from t2t_keras.training.data.encoding import as_seen, prepare_vocabularies, reused_vocabularies
from t2t_keras.training.data.mixture import Mixture
from t2t_keras.training.data.sets import language_tags, tags_of
from t2t_keras.training.parent import SPELLED_PAIRS, report_unspellable
from t2t_keras.vocabulary.vocabulary import Vocabularies

LEARNED_FROM = 20  # A character that comes this often in a sample is taken to be learned.

log = logging.getLogger(__name__)


class Start:
    """Made before the data is read, so that a wrong model or length is refused at once."""

    def __init__(self, config: RunConfig, parent: TrainedModel | None = None) -> None:
        self.config, self.parent = config, parent
        self.history = self.parent.info.history if self.parent else History()
        self.directions = language_tags(config.data)
        if self.parent:
            info = self.parent.info
            self.directions = info.directions
            self.plan = with_free_settings(info.architecture, config.model)
            is_published = self.history.published and not info.step
            self.origin = (
                "" if is_published else f"A model trained on {info.corpus or 'other data'}"
            )
            log.info(
                f"Starting from {config.init_from}. The run takes that model's shape and "
                "vocabulary, and ignores the options for them."
            )
        else:
            self.warm = WarmStart(config.model)
            self.plan = self.warm.architecture(planned_architecture(config))
            self.origin = self.warm.describe()
            self.given = self.warm.vocabularies()
            if config.data.vocab_from:
                self._reuse(reused_vocabularies(config.data))
        plugins.require(self.plan.plugged_in())
        _require_positions(self.plan, self.config.data.max_length)
        check_frozen(self.plan, config.model)
        if config.training.lora_rank and not self.parent:
            raise UserError("--lora_rank is for fine-tuning: add --init_from, or remove it.")
        if config.training.blend is not None and not self.parent:
            raise UserError("--blend mixes in the weights of --init_from: add that, or remove it.")
        if config.prefix and not self.parent:
            raise UserError("--prefix is for the T5 of --init_from: add that, or remove it.")
        if self.config.decoding.engine == "ctranslate2":
            require_support(self.plan, config.data.task, "remove --engine")

    def _reuse(self, reused: Vocabularies) -> None:
        """For each side that no pretrained stack brings a vocabulary for."""
        source, target = (own or other for own, other in zip(self.given, reused, strict=True))
        self.given = [source, target]
        shares = self.plan.share_embeddings and reused.have_same_pieces
        plan = dataclasses.replace(self.plan, share_embeddings=shares)
        self.plan = with_vocabularies(plan, Vocabularies(source, target))
        log.info(f"Using the vocabulary of {self.config.data.vocab_from}.")

    def vocabularies(self, texts: Mixture) -> Vocabularies:
        if self.parent:
            report_unspellable(texts, self.parent.vocabularies)
            return self.parent.vocabularies
        data = self.config.data
        vocabularies = prepare_vocabularies(texts, data, self.given, tags_of(data))
        if data.vocab_from:
            report_unspellable(texts, vocabularies)
        return vocabularies

    def spelled_in_bytes(self, texts: Mixture, vocabularies: Vocabularies) -> str:
        """See `ModelInfo`."""
        pairs = as_seen(texts.sample(SPELLED_PAIRS, seed=0), self.config.data, vocabularies.source)
        sources = (pair.source for pair in pairs)
        counts = Counter(vocabularies.source.in_bytes(sources))
        learned = {character for character, count in counts.items() if count >= LEARNED_FROM}
        inherited = self.parent.info.spelled_in_bytes if self.parent else ""
        return "".join(sorted(learned.union(inherited)))

    def weights(self) -> Weights:
        """All but those that start at random."""
        return dict(self.parent.weights) if self.parent else self.warm.weights()


def assign_start(variables: Mapping[str, Any], weights: Weights) -> None:
    """Empties `weights`, whose memory training needs."""
    while weights:
        name, array = weights.popitem()
        if name not in variables or variables[name].shape != array.shape:
            raise UserError(
                f"The weight {name} to start from does not fit its model's config.json: "
                "download or copy that model again."
            )
        variables[name].assign(array)


def _require_positions(architecture: TransformerConfig, max_length: int) -> None:
    for side, stack in (("encoder", architecture.encoder), ("decoder", architecture.decoder)):
        if stack.positions == "learned" and max_length > stack.max_positions:
            raise UserError(
                f"--max_length={max_length} is past the {side}'s {stack.max_positions} learned "
                "positions: lower it."
            )
