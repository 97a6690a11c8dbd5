"""Which of sacreBLEU's tokenisers cuts a language into the words that BLEU counts."""

import functools
import logging
import re
from collections.abc import Sequence

import regex
from sacrebleu.metrics import BLEU

from t2t_keras.text.languages import Language

DEFAULT = "13a"  # It cuts at spaces and punctuation alone.
BY_LANGUAGE = {
    "ja-mecab": ("ja", "jpn"),
    "ko-mecab": ("ko", "kor"),
    "zh": ("zh", "zho", "chi", "cmn", "yue", "wuu", "nan", "hak", "gan", "hsn", "lzh"),
    "char": ("th", "lo", "km", "my", "bo", "dz"),
}
BY_SCRIPT = {
    # Chinese comes first, so it wins a tie: a text of Han characters alone is not Japanese.
    "zh": r"\p{Han}",
    "ja-mecab": r"[\p{Han}\p{Hiragana}\p{Katakana}]",
    "ko-mecab": r"\p{Hangul}",
    "char": r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]",
}
SAMPLE_LINES = 200

log = logging.getLogger(__name__)


def tokenizer_for(language: str, references: Sequence[str]) -> str:
    """By the language, or else by the references' script, since data often names no language."""
    return _installed(_by_language(language) or _by_script(references))


def _by_language(label: str) -> str | None:
    known = Language.of(label)
    code = known.code if known else re.split("[-_]", label.lower())[0]
    return next((name for name, codes in BY_LANGUAGE.items() if code in codes), None)


def _by_script(references: Sequence[str]) -> str:
    text = " ".join(references[:: max(1, len(references) // SAMPLE_LINES)])
    counts = {name: len(regex.findall(letter, text)) for name, letter in BY_SCRIPT.items()}
    if counts["ja-mecab"] < 1.1 * counts["zh"]:  # Chinese may quote a little kana.
        counts["ja-mecab"] = 0
    commonest = max(counts, key=counts.__getitem__)
    # A third is enough, as one such character says as much as several Latin letters.
    return commonest if counts[commonest] > len(regex.findall(r"\p{L}", text)) / 3 else DEFAULT


@functools.cache
def _installed(name: str) -> str:
    try:
        BLEU(tokenize=name)
    except RuntimeError:
        log.warning(
            f"sacreBLEU's {name} tokeniser does not load, so BLEU counts characters: run "
            f"`pip install 'sacrebleu[{name[:2]}]'` for a figure that compares with others'."
        )
        return "char"
    return name
