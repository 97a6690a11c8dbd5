"""Engines that stand in for a model, so that what surrounds one can be tested by itself."""

import random
import re
import string

import numpy as np

from t2t_keras import Translator
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.text.splitting import Hypothesis
from tests import tiny

RUBBISH = re.split(
    r"[ \n]",
    r"""< > <b> </b> & &amp; " ' \ \n % %s %(x)s %d { } {0} {{ * ** _ ` [ ] ( ) ! # | ~ - --> 1.
X X1 X2 X7 x1 word Wort 😀 ]]> <!-- $ $x : = 中文""",
) + ["\x00", "\x0b", "\u2028"]


class Scripted:
    """`answer` gives a source's hypotheses. A piece attends to the same piece in the source."""

    workers = 1

    def __init__(self, answer):
        self.answer, self.pieces, self.asked = answer, tiny.vocabularies().source, []

    def search(self, sources, n_best, openings=()):
        self.asked += (texts := list(map(self.pieces.decode, sources)))
        answers = (self.answer(text) for text in texts)
        found = (self.pieces.encode([each] if isinstance(each, str) else each) for each in answers)
        if openings:
            found = map(self._after, openings, found)
        return [
            [Hypothesis(self.pieces.framed(ids), -rank) for rank, ids in enumerate(own[:n_best])]
            for own in found
        ]

    def _after(self, opening, answers):
        """An opening is whole sentences that the answer follows, or the answer's own start."""
        if self.pieces.decode(opening).endswith((".", "?", "!")):
            return [opening + ids for ids in answers]
        return [ids for ids in answers if ids[: len(opening)] == opening]

    def align(self, pairs):
        return [self._align(*pair) for pair in pairs]

    def _align(self, source, target):
        """By whole words, whatever their case."""
        words = [self._words(ids) for ids in (target, source)]
        return np.array([[float(a == b) + 1e-3 for b in words[1]] for a in words[0]])

    def _words(self, ids):
        starts = [self.pieces.pieces[each].startswith("▁") for each in ids]
        numbers = np.cumsum([0, *starts[1:]])
        words = [self.pieces.decode(np.array(ids)[numbers == n]) for n in range(numbers[-1] + 1)]
        return [words[number].lower().strip(".,") for number in numbers]


def translator(answer, target_lang="de", learned=string.punctuation + "©éÉöÖäÄüÜß", **decoding):
    info = ModelInfo(
        architecture=tiny.architecture(400),
        decoding=DecodingConfig(**decoding),
        max_length=256,
        source_lang="en",
        target_lang=target_lang,
        spelled_in_bytes=learned,
    )
    return Translator(TrainedModel(info, tiny.vocabularies(), {}), Scripted(answer))


def one(translator, text, **options):
    flags = []
    (output,) = translator.translate([text], on_flags=lambda _, f: flags.extend(f), **options)
    return output, flags


def in_english(answer):
    """Such answers count as unchanged, and a second try would only blur a test."""
    made = translator(answer)
    made.tries_again = False
    return made


def copying():
    return in_english(str)


def shouting():
    return in_english(str.upper)


def reversing():
    return in_english(lambda text: " ".join(reversed(text.split())))


def rubbish(seed, target_lang="de"):
    chance = random.Random(seed)

    def answer(text):
        parts = chance.choices(RUBBISH + text.split(), k=chance.randrange(9))
        return "".join(part + chance.choice(["", " "]) for part in parts)

    made = translator(answer, target_lang)
    weights = np.random.default_rng(seed)
    made.engine._align = lambda source, target: weights.random((len(target), len(source))) ** 8
    return made
