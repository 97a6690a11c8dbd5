"""Attention from the words of a given translation to the words of its source.

The words are taken from the two texts, and not from the model's pieces, so they are the words
that the user sees, whether the model, the memory or a person wrote them.
"""

from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
import regex

from t2t_keras.config.tasks import TASKS
from t2t_keras.text.alignment import character_shares
from t2t_keras.text.attached import ungrouped
from t2t_keras.text.masking import Masked
from t2t_keras.text.masks import Mask
from t2t_keras.text.parsing import Parser
from t2t_keras.text.segments import Code, Role, Segment, written
from t2t_keras.text.sentences import Span, sentence_spans
from t2t_keras.translation.asking import Asker
from t2t_keras.translation.translator import Translator

SHOWN_SENTENCES = 5
MOST_WORDS = 1000  # Between the sentences there may be any number, as in a table.

# These scripts have no spaces, so each character stands alone.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]\pM*|[^\s{_UNSPACED}]+")


class WordAttention(NamedTuple):
    source: list[str]
    target: list[str]
    shares: list[list[float]]  # [target words, source words]. A row sums to 1, or to 0.
    truncated: bool = False  # The texts go on after these words.


class _Side:
    """A text as the model reads it. `masked` has what each mask stands for, on both sides."""

    def __init__(self, text: str, masked: list[str], language: str) -> None:
        self.text, self.masked = text, masked
        self.sentences = list(sentence_spans(text, language, lambda _: True))
        self.spans = [word.span() for word in _WORD.finditer(text)]

    def words(self) -> list[str]:
        texts = (self.text[start:end] for start, end in self.spans)
        return [Mask.replace(text, lambda mask: self.masked[mask.number - 1]) for text in texts]

    def keep_sentences(self, count: int) -> None:
        if count < len(self.sentences):
            self.spans = [span for span in self.spans if span[0] < self.sentences[count][0]]
            del self.sentences[count:]

    def word_shares(self, sentence: Span, pieces: list[str]) -> np.ndarray:
        """[pieces, words]: how much of each piece of the sentence lies in each word of the text."""
        by_character = character_shares(self.text[slice(*sentence)], pieces)
        inside = np.clip(np.array(self.spans) - sentence[0], 0, None)
        return np.stack([by_character[:, start:end].sum(1) for start, end in inside], 1)


def word_attention(translator: Translator, text: str, translation: str) -> WordAttention:
    """Each sentence has its own pass. Attention to the prefix and the end piece is left out."""
    trained, model = translator.trained, Asker(translator.trained, translator.engine, 1)
    source, target = _sides(translator, text, translation)
    if not (source.sentences and target.sentences and TASKS[trained.info.task].target_is_text):
        return WordAttention([], [], [])
    if len(source.sentences) != len(target.sentences):
        for side in (source, target):
            side.sentences = [(side.sentences[0][0], side.sentences[-1][1])]
    sentences = list(zip(source.sentences, target.sentences, strict=True))
    pairs, pieces = [], []
    for ours, theirs in sentences[:SHOWN_SENTENCES]:
        read = model.as_sent(source.text[slice(*ours)])
        said = model.as_written(target.text[slice(*theirs)])
        ids = [*model.source.encode([read]), *model.target.encode([said])]
        if not all(0 < len(each) <= trained.room for each in ids):
            break
        pairs.append((model.source.framed(ids[0]), model.target.framed(ids[1])))
        pieces.append((model.source.labels(read), model.target.labels(said)))
    source.keep_sentences(len(pairs))
    target.keep_sentences(len(pairs))
    if not pairs or max(len(source.spans), len(target.spans)) > MOST_WORDS:
        return WordAttention([], [], [])
    shares = np.zeros((len(target.spans), len(source.spans)))
    for number, weights in enumerate(translator.engine.align(pairs)):
        columns = source.word_shares(source.sentences[number], pieces[number][0])
        rows = target.word_shares(target.sentences[number], pieces[number][1])
        shares += rows.T @ weights[: len(rows), len(model.source.prefix_ids) : -1] @ columns
    shares /= np.maximum(shares.sum(1, keepdims=True), 1e-12)
    is_truncated = len(pairs) < len(sentences)
    return WordAttention(source.words(), target.words(), shares.round(3).tolist(), is_truncated)


def _sides(translator: Translator, text: str, translation: str) -> tuple[_Side, _Side]:
    """The same placeholder gets the same mask on both sides."""
    trained = translator.trained
    unreadable = set(trained.unreadable([text]))
    # A letter that only the translation has was restored, and had no mask.
    parse = Parser(lambda texts: [x for x in trained.unreadable(texts) if x in unreadable])
    source, target = (Masked(_with_branches(parse([each]))) for each in (text, translation))
    masked = [written(ungrouped(word.codes)) for word in source.words]
    unused: dict[str, deque[Mask]] = defaultdict(deque)
    for number, word in enumerate(masked, 1):
        unused[word].append(Mask(number))

    def shared(own: Mask) -> str:
        word = written(ungrouped(target.words[own.number - 1].codes))
        if unused[word]:
            return str(unused[word].popleft())
        masked.append(word)
        return str(Mask(len(masked)))

    return (
        _Side(source.text, masked, trained.info.source_lang),
        _Side(Mask.replace(target.text, shared), masked, trained.info.target_lang),
    )


def _with_branches(segment: Segment) -> Segment:
    """Each branch of a plural or select as a line of its own, in place of its syntax."""
    items: Segment = []
    for item in segment:
        if isinstance(item, str) or not item.parts:
            items.append(item)
            continue
        for part in item.parts:
            items += [Code(Role.BREAK)] if isinstance(part, str) else _with_branches(part)
    return items
