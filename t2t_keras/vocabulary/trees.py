"""The two sides of a parser, which share their pieces: words, and linearised trees.

(TOP (S (NP (DT the) (NN dog)) (VP (VBD ran)))) is written (S (NP the dog )NP (VP ran )VP )S
with one piece for each bracket. Copying the words shows the decoder where in the sentence it is.
"""

from collections.abc import Iterable

from t2t_keras.base.errors import UserError
from t2t_keras.corpus.pairs import Pair
from t2t_keras.formats.trees import NO_TAG, ROOT, parse_tree
from t2t_keras.text.cleaning import WORD_START
from t2t_keras.vocabulary.sentence_pieces import SentencePieces, learn_vocabulary
from t2t_keras.vocabulary.vocabulary import Vocabulary

OPEN, CLOSE = f"{WORD_START}(", f"{WORD_START})"


class WordVocabulary(SentencePieces):
    """Words between spaces. Round brackets are spelled as the Treebank spells them."""

    file_name = "words.sentencepiece.model"
    before_encoding = ((r"[ \t\f\v]+", " "), (r"\(", "-LRB-"), (r"\)", "-RRB-"))


class TreeVocabulary(SentencePieces):
    file_name = "trees.sentencepiece.model"
    after_decoding = (
        (r"(^| )([^ ()][^ ]*)", rf"\1({NO_TAG} \2)"),
        (r" \)[^ ]*", ")"),
        (r"^(.+)$", rf"({ROOT} \1)"),
    )

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        return super().encode(map(linearize, texts))


def linearize(text: str) -> str:
    tokens = []
    if tree := parse_tree(text):
        for word, (opening, closing) in zip(tree.words, tree.around_words(), strict=True):
            tokens += [*(f"({label}" for label in opening), word, *(f"){end}" for end in closing)]
    return " ".join(tokens)


def learn_tree_vocabulary(pairs: Iterable[Pair], size: int) -> Vocabulary:
    sentences, trees = zip(*pairs, strict=True)
    labels = {each.label for tree in filter(None, map(parse_tree, trees)) for each in tree.brackets}
    if not labels:
        raise UserError("The training trees have tags but no phrases: give a treebank with both.")
    brackets = [kind + label for label in sorted(labels) for kind in (OPEN, CLOSE)]
    return learn_vocabulary(sentences, size, brackets)


def bracket_ids(vocabulary: Vocabulary) -> tuple[list[int], list[int]]:
    """The pieces that open a bracket, and for each the one that closes it."""
    ids = {piece: number for number, piece in enumerate(vocabulary.pieces)}
    labels = [piece.removeprefix(OPEN) for piece in ids if piece.startswith(OPEN)]
    return [ids[OPEN + label] for label in labels], [ids[CLOSE + label] for label in labels]
