"""Fitting the confidence to a memory, by translating some of its pairs without them."""

from t2t_keras.engines.engine import Engine
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.masks import Mask
from t2t_keras.text.sentences import has_words
from t2t_keras.translation.confidence import WITH_MEMORY
from t2t_keras.translation.memory import Memory, Name
from t2t_keras.translation.sentences import Asked, SentenceTranslator

MOST_LEFT_OUT = 150  # Sentences, and at most a fifth, so that the rest is still that memory.
LONGEST = 250  # Characters.
LEAST_GOOD_CHRF = 40


def calibrate(memory: Memory | None, trained: TrainedModel, engine: Engine) -> None:
    """Once for each memory, and only where a confidence is asked for, as it takes seconds."""
    if not memory or memory.calibration:
        return
    from sacrebleu import CHRF

    total = sum(map(len, memory.indices))
    share = min(MOST_LEFT_OUT / total, 0.2)
    drawn = (x for index in memory.indices for x in index.sample(int(share * len(index))))
    examples = [x for x in drawn if has_words(x.source) and len(x.source) <= LONGEST]
    rest = memory.without({each.message.source for each in examples})
    asked = [
        Asked(x.source, bool(Mask.find(x.source)), name=Name(x.message.sense)) for x in examples
    ]
    answers = [best for best, *_ in SentenceTranslator(trained, engine, 1, None, rest)(asked)]
    are_good = [
        CHRF().sentence_score(answer.text, [example.target]).score >= LEAST_GOOD_CHRF
        for answer, example in zip(answers, examples, strict=True)
    ]
    memory.calibration = WITH_MEMORY.fitted([each.evidence for each in answers], are_good)
