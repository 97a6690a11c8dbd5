"""The memory of a request: the pairs of every --memory, and then the corrections."""

import dataclasses
import itertools
import logging
import threading
import weakref
from collections.abc import Sequence

from t2t_keras.corpus.pairs import Message
from t2t_keras.server.corrections import Correction, Corrections
from t2t_keras.server.errors import ApiError
from t2t_keras.server.standing import StandingFiles
from t2t_keras.text.directions import describe
from t2t_keras.translation.calibration import calibrate
from t2t_keras.translation.confidence import WITHOUT_MEMORY
from t2t_keras.translation.glossary_and_memory import read_indices
from t2t_keras.translation.memory import ANY_KEY, Memory
from t2t_keras.translation.memory_index import Index
from t2t_keras.translation.translator import Translator

# Corrections are indexed in blocks of this many ids, so that a change costs one block's time.
BLOCK = 2048

log = logging.getLogger(__name__)


@dataclasses.dataclass
class _Layers:
    """Of one version of a model, in one direction."""

    of_files: Memory
    whole: Memory
    stamp: object = None  # Of the corrections in `whole`.
    blocks: dict[tuple[Correction, ...], Index] = dataclasses.field(default_factory=dict)
    lock: threading.Lock = dataclasses.field(default_factory=threading.Lock)


class Memories:
    def __init__(self, files: Sequence[str], corrections: Corrections) -> None:
        self.files, self.corrections = StandingFiles(files, read_indices), corrections
        self._layers = weakref.WeakKeyDictionary[Translator, _Layers]()
        self._last_fault = ""

    def prepare(self, translator: Translator) -> None:
        """Before it answers a request, as this takes seconds."""
        direction = translator.trained.info.direction
        memory = Memory(self.files.items(direction), direction)
        if memory:
            log.info(f"Fitting the confidence to the memory for {describe([direction])}.")
            calibrate(memory, translator.trained, translator.engine)
        else:  # Corrections alone are no sample of a project: a text unlike them is not worse.
            memory.calibration = WITHOUT_MEMORY
        self._layers[translator] = _Layers(memory, memory)
        self.memory(translator)

    def memory(self, translator: Translator) -> Memory | None:
        """With all that has been saved until now, by any server."""
        layers = self._layers[translator]
        with layers.lock:
            try:
                if (stamp := self.corrections.stamp()) != layers.stamp:
                    _update(layers, self.corrections.listed(layers.of_files.direction))
                    layers.stamp, self._last_fault = stamp, ""
            except ApiError as error:
                if str(error) != self._last_fault:
                    log.warning(f"{error} Until then, its corrections may be left out.")
                self._last_fault = str(error)
            return layers.whole or None


def _update(layers: _Layers, corrections: list[Correction]) -> None:
    direction, blocks = layers.of_files.direction, {}
    for _, group in itertools.groupby(corrections, lambda each: each.id // BLOCK):
        block = tuple(group)
        messages = (Message(each.text, each.translation, key=ANY_KEY) for each in block)
        blocks[block] = layers.blocks.get(block) or Index.build(messages, direction)
    layers.blocks = blocks
    layers.whole = layers.of_files + Memory(list(blocks.values()), direction)
