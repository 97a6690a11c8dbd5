"""`translation/letters.py` as ops: the letters that a model meant and could not write."""

from collections.abc import Callable

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.export.text_ops import clean, cut_around, join, matches, rewrite
from t2t_keras.text.letters import GAP, LETTERS, MOST_GAPS, SIGNS, STAND_INS, WORD

# From the number of a text and some spellings of it to the log probability of each.
Score = Callable[[Tensor, Tensor], Tensor]


def with_letters(texts: Tensor, language: str, score: Score) -> Tensor:
    """A letter in each gap, where one fits."""
    rows = tf.cast(tf.where(matches(texts, f".*{GAP}.*"))[:, 0], tf.int32)

    def fill_text(turn: Tensor, texts: Tensor) -> tuple[Tensor, Tensor]:
        row = rows[turn]
        (text,) = tf.while_loop(
            lambda text: matches(text, f".*{GAP}.*"),
            lambda text: [_fill_first_gap(text, language, lambda twins: score(row, twins))],
            [texts[row]],
            [tf.TensorShape([])],
            maximum_iterations=MOST_GAPS,
        )
        text = rewrite(text, ((GAP, ""), (r"\s+", " "), (r"^ | \Z", "")))
        return turn + 1, tf.tensor_scatter_nd_update(texts, [[row]], [text])

    return tf.while_loop(
        lambda turn, _: turn < tf.size(rows), fill_text, (0, texts), parallel_iterations=1
    )[1]


def _fill_first_gap(text: Tensor, language: str, score: Callable[[Tensor], Tensor]) -> Tensor:
    own = LETTERS.get(language, [])
    letters = [*own, *SIGNS]
    marked = tf.strings.regex_replace(text, GAP, "\n", replace_global=False)  # No output has one.
    fits = tf.stack([matches(marked, f".*(?:{x.before})\n(?:{x.after}).*") for x in letters])
    is_own = tf.range(len(letters)) < len(own)
    fits &= tf.equal(is_own, tf.reduce_any(fits & is_own))
    before, after = rewrite(marked, (("\n.*", ""),)), rewrite(marked, ((".*\n", ""),))
    twins = clean(before + tf.boolean_mask([each.twin for each in letters], fits) + after)
    best = tf.cond(
        tf.size(twins) > 1, lambda: tf.argmax(score(twins), output_type=tf.int32), lambda: 0
    )
    fitting = tf.concat([tf.boolean_mask([each.letter for each in letters], fits), [""]], 0)
    return before + fitting[best] + after


def in_standard_spelling(sources: Tensor, texts: Tensor, language: str) -> Tensor:
    """A name that is copied from the source, such as a Turkish one, stays as it is."""
    if language not in STAND_INS:
        return texts
    (copied, source_rows), (words, rows) = cut_around(sources, WORD), cut_around(texts, WORD)
    keys = tf.as_string(tf.concat([source_rows, rows], 0)) + " " + tf.concat([copied, words], 0)
    ids = tf.unique(keys).idx  # In the order in which they first come.
    is_copied = ids[tf.size(copied) :] <= tf.reduce_max(ids[: tf.size(copied)])
    respelled = tf.where(is_copied, words, rewrite(words, STAND_INS[language]))
    return join(respelled, rows, tf.size(texts))
