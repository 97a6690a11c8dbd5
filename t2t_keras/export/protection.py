"""Masks, sentences and the put-back as ops, by `text/export_rules.py`, and on all texts at once.

`text/export_masks.py` says the same in Python, and is the easier one to read.
"""

import itertools
import sys
from typing import NamedTuple

import regex
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.splitting import Splitter, number_parts, previous
from t2t_keras.export.re2 import as_ranges, every_character
from t2t_keras.export.text_ops import cut_around, join, matches, normalized, rewrite
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text import export_rules as rules
from t2t_keras.text.cleaning import WORD_START, Rewrites
from t2t_keras.text.export_masks import LAYOUT, MASKED, TEXT
from t2t_keras.text.export_rules import CLOSE, CUT, DROPPED, GLUE, OPEN
from t2t_keras.text.masks import LETTER, MASK

_BYTES = [WORD_START if byte == ord(" ") else f"<0x{byte:02X}>" for byte in range(256)]


class Sentences(NamedTuple):
    text: Tensor  # [sentences], with masks
    rows: Tensor  # [sentences], the text of the batch that each is of
    space_before: Tensor  # [sentences]
    first_mask: Tensor  # [sentences], its number
    words: Tensor  # [words], what the masks of all sentences stand for, in order
    sentence_of_word: Tensor  # [words]

    @classmethod
    def whole(cls, text: Tensor) -> "Sentences":
        """Each text as it is."""
        rows, none = tf.range(tf.size(text)), tf.zeros([0], tf.int32)
        return cls(text, rows, tf.fill(tf.shape(text), ""), rows * 0, tf.as_string(none), none)

    @property
    def mask_counts(self) -> Tensor:
        return _counts(self.sentence_of_word, tf.size(self.text))

    def repeated(self, times: Tensor) -> "Sentences":
        """All of them once for each of the n best translations."""
        copies = tf.range(times)[:, None] * tf.size(self.text) + self.sentence_of_word
        tiled = Sentences(*(tf.tile(each, [times]) for each in self))
        return tiled._replace(sentence_of_word=tf.reshape(copies, [-1]))


def masked_sentences(text: Tensor, trained: TrainedModel) -> Sentences:
    text = rewrite(normalized(text), rules.BEFORE_ALL)
    masking = [*rules.MASKED, rules.marking_words_with(_unreadable(trained))]
    kinds = tf.where(_marked(text, masking), MASKED, TEXT)
    kinds = tf.where(_marked(text, rules.LAYOUT), LAYOUT, kinds)

    characters = tf.strings.unicode_split(text, "UTF-8")
    rows = tf.cast(characters.value_rowids(), tf.int32)
    starts = _changes(rows) | _changes(kinds)
    items = join(characters.values, number_parts(starts), _count(starts))
    kinds, rows = tf.boolean_mask(kinds, starts), tf.boolean_mask(rows, starts)
    line_starts = _changes(rows) | _changes(tf.cast(tf.equal(kinds, LAYOUT), tf.int32))
    lines, words = _with_masks(items, tf.not_equal(kinds, TEXT), line_starts)

    text, lines = _split(lines) if trained.splits_sentences else (lines, tf.range(tf.size(lines)))
    parts, sentence_of_part = cut_around(text, MASK)
    sentence_of_word = tf.boolean_mask(sentence_of_part, matches(parts, MASK))
    return Sentences(
        text=rewrite(text, ((r"^ +| +\Z", ""),)),
        rows=tf.gather(tf.boolean_mask(rows, line_starts), lines),
        space_before=tf.where(_changes(lines), "", " "),
        first_mask=sums_before(_counts(sentence_of_word, tf.size(text)), lines) + 1,
        words=words,
        sentence_of_word=sentence_of_word,
    )


def _unreadable(trained: TrainedModel) -> str:
    """The characters that get a mask, as the inside of a class."""
    # Asking about all would take long, so one stands for those that Unicode has not assigned.
    assigned = regex.finditer(r"[^\p{Cn}\p{Co}\p{Cs}]", every_character())
    is_masked = [bool(trained.unreadable(["\U000f0000"]))] * (sys.maxunicode + 1)
    for found in assigned:
        is_masked[found.start()] = bool(trained.unreadable([found[0]]))
    for found in regex.finditer(rules.NEVER_MASKED, every_character()):
        is_masked[found.start()] = False
    runs = itertools.groupby(range(len(is_masked)), is_masked.__getitem__)
    masked = (list(run) for is_so, run in runs if is_so)
    return as_ranges((run[0], run[-1]) for run in masked)


def _marked(text: Tensor, markings: list[Rewrites]) -> Tensor:
    """For each character of all texts, whether any of them marks it."""
    marked = tf.concat([rewrite(text, marking) for marking in markings], 0)
    codes = tf.strings.unicode_decode(marked, "UTF-8").values
    steps = tf.where(tf.equal(codes, ord(OPEN)), 1, tf.where(tf.equal(codes, ord(CLOSE)), -1, 0))
    is_inside = tf.boolean_mask(tf.cumsum(steps) > 0, tf.equal(steps, 0))
    shape = [len(markings), tf.size(is_inside) // len(markings)]
    return tf.reduce_any(tf.reshape(is_inside, shape), 0)


def _with_masks(items: Tensor, is_word: Tensor, line_starts: Tensor) -> tuple[Tensor, Tensor]:
    """The lines with a mask for each word, and the words."""
    lines = number_parts(line_starts)
    before = previous(matches(items, f".*{rules.NEEDS_SPACE}"), False) & ~line_starts
    after = previous((matches(items, f"{rules.NEEDS_SPACE}.*") & ~line_starts)[::-1], False)[::-1]

    def between(text: Tensor, side: str) -> Tensor:
        return tf.where(before, side, "") + text + tf.where(after, side, "")

    masks = _masks(sums_before(tf.cast(is_word, tf.int32), lines) + 1)
    shown = tf.where(is_word, between(masks, " "), items)
    return join(shown, lines, _count(line_starts)), tf.boolean_mask(between(items, GLUE), is_word)


def _split(lines: Tensor) -> tuple[Tensor, Tensor]:
    """The sentences, and the line of each. The splitter gets each byte as a piece."""
    spelled = tf.strings.bytes_split(lines)
    rows = tf.cast(spelled.value_rowids(), tf.int32)
    ids = tf.cast(tf.reshape(tf.io.decode_raw(spelled.values, tf.uint8), [-1]), tf.int32)
    starts = Splitter(_BYTES, tf.int32.max, every_sentence=True)(ids, rows)
    return join(spelled.values, number_parts(starts), _count(starts)), tf.boolean_mask(rows, starts)


class _Masks:
    """Those in one translation of each sentence."""

    def __init__(self, sentences: Sentences, text: Tensor) -> None:
        self.parts, self.rows = cut_around(text, MASK)
        counts, total = tf.gather(sentences.mask_counts, self.rows), tf.size(sentences.words)
        self.is_mask = matches(self.parts, MASK) & (counts > 0)
        digits = tf.strings.substr(tf.where(self.is_mask, self.parts, f"{LETTER}0"), 1, 9)
        turn = tf.strings.to_number(digits, tf.int32) - tf.gather(sentences.first_mask, self.rows)
        first_word = tf.gather(tf.cumsum(sentences.mask_counts, exclusive=True), self.rows)
        is_own = self.is_mask & (turn >= 0) & (turn < counts)
        words, places = tf.where(is_own, first_word + turn, total), tf.range(tf.size(self.parts))
        firsts = tf.math.unsorted_segment_min(places, words, total + 1)
        # For each part its word, or the number of words. A mask counts only the first time.
        self.words = tf.where(tf.equal(tf.gather(firsts, words), places), words, total)
        self.is_lost = firsts[:total] >= tf.size(self.parts)  # [words]


def is_intact(sentences: Sentences, text: Tensor) -> Tensor:
    """Whether each translation has every mask of its sentence once."""
    masks, count = _Masks(sentences, text), tf.size(text)
    found = _counts(tf.boolean_mask(masks.rows, masks.is_mask), count)
    lost = _counts(tf.boolean_mask(sentences.sentence_of_word, masks.is_lost), count)
    return tf.equal(found, sentences.mask_counts) & tf.equal(lost, 0)


def put_back(sentences: Sentences, text: Tensor) -> Tensor:
    """With each word once, whatever became of its mask."""
    masks = _Masks(sentences, _with_lost_masks(sentences, text))
    words = tf.concat([sentences.words, [DROPPED]], 0)
    keeps_turn = tf.gather(matches(words, rules.KEEPS_ITS_TURN), masks.words)
    in_turn = tf.sort(tf.boolean_mask(masks.words, keeps_turn))
    chosen = tf.tensor_scatter_nd_update(masks.words, tf.where(keeps_turn), in_turn)
    parts = tf.where(masks.is_mask, tf.gather(words, chosen), masks.parts)
    return rewrite(join(parts, masks.rows, tf.size(text)), rules.AFTER_ALL)


def _with_lost_masks(sentences: Sentences, text: Tensor) -> Tensor:
    """One that began its sentence goes to the start, and the others to the end."""
    is_lost, rows = _Masks(sentences, text).is_lost, sentences.sentence_of_word
    turn = sums_before(tf.ones_like(rows), rows)
    masks = _masks(tf.gather(sentences.first_mask, rows) + turn)
    began = tf.gather(matches(sentences.text, f"{MASK}.*"), rows) & tf.equal(turn, 0)
    start = join(tf.where(is_lost & began, masks + " ", ""), rows, tf.size(text))
    end = join(tf.where(is_lost & ~began, " " + masks, ""), rows, tf.size(text))
    return rewrite(start + text + CUT + end, rules.PLACING_LOST)


def sums_before(values: Tensor, groups: Tensor) -> Tensor:
    """For each value, the sum of the earlier ones of its group. The groups rise."""
    sums, starts = tf.cumsum(values, exclusive=True), _changes(groups)
    return sums - tf.gather(tf.boolean_mask(sums, starts), number_parts(starts))


def _masks(numbers: Tensor) -> Tensor:
    return LETTER + tf.as_string(numbers)


def _changes(values: Tensor) -> Tensor:
    return tf.not_equal(values, previous(values, -1))


def _count(chosen: Tensor) -> Tensor:
    return tf.reduce_sum(tf.cast(chosen, tf.int32))


def _counts(groups: Tensor, size: Tensor) -> Tensor:
    return tf.math.unsorted_segment_sum(tf.ones_like(groups), groups, size)
