"""A memory's pairs in a full-text index, whole and as the masked sentences that a model sees."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import regex
import tantivy

from t2t_keras.config.direction import Direction
from t2t_keras.corpus.pairs import Message
from t2t_keras.formats.keyed import LONGEST_SHARED
from t2t_keras.text.accelerators import marks_in, without_accelerator
from t2t_keras.text.cleaning import clean
from t2t_keras.text.likeness import stem, words_of
from t2t_keras.text.masking import masked_pair
from t2t_keras.text.parsing import Parser
from t2t_keras.text.segments import written
from t2t_keras.text.sentences import sentence_pairs

VERSION = 1  # Of an index in the cache. It rises when the same pairs give other documents.
_PROSE = regex.compile(r"(?:[\pL\d ,;'’\"„“”!?()]|[.:](?!\S)|\b-\b)*+")
_INNER_STOP = regex.compile(r"[.!?。！？].*\pL")


class Example(NamedTuple):
    """A sentence and its translation, with masks, and the message that they are part of."""

    source: str
    target: str
    message: Message
    number: int  # The message's, in the order in which they were given.


class Index:
    def __init__(self, index: tantivy.Index) -> None:
        self._schema, self._searcher = index.schema, index.searcher()

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(tantivy.Index.open(str(folder)))

    @classmethod
    def build(
        cls, messages: Iterable[Message], direction: Direction, folder: Path | None = None
    ) -> Self:
        """With no `folder` it is held in memory."""
        schema = tantivy.SchemaBuilder()
        for name in ("digest", "source", "target"):
            schema.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
        schema.add_bytes_field("example", stored=True, indexed=False)
        schema.add_integer_field("draw", fast=True)
        index = tantivy.Index(schema.build(), str(folder) if folder else None)
        writer, parse = index.writer(num_threads=1), Parser()
        for number, message in enumerate(messages):
            for at, (source, target) in enumerate(_sentences(message, direction, parse)):
                example = json.dumps([source, target, message, number]).encode()
                digest = _digest(message.source)
                if source == target and len(source.split()) > LONGEST_SHARED:
                    source = target = ""  # It was left untranslated, and would teach just that.
                writer.add_document(
                    tantivy.Document(
                        digest="" if at else digest,
                        source=_stems(source),
                        target=_stems(target),
                        example=example,
                        draw=int(digest[:12], 16),
                    )
                )
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        return cls(index)

    def __len__(self) -> int:
        return self._searcher.num_docs

    def with_source(self, source: str) -> list[Example]:
        """One for each message that has this very source."""
        digest = _digest(source)
        count = self.count("digest", digest)
        return self._found(self._term("digest", digest), count) if count else []

    def with_stems(self, stems: Iterable[str], most: int) -> list[Example]:
        """The best by BM25, which favours rare words and short sentences."""
        terms = [(tantivy.Occur.Should, self._term("source", each)) for each in sorted(stems)]
        return self._found(tantivy.Query.boolean_query(terms), most)

    def sample(self, most: int) -> list[Example]:
        """The same for the same pairs."""
        return self._found(tantivy.Query.all_query(), most, order_by_field="draw") if most else []

    def count(self, side: str, term: str) -> int:
        """Of the sentences that have it."""
        return self._searcher.doc_freq(side, term)

    def _term(self, field: str, term: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, term, index_option="freq")

    def _found(self, query: tantivy.Query, most: int, **order: Any) -> list[Example]:
        hits = self._searcher.search(query, most, count=False, **order).hits
        stored = (json.loads(self._searcher.doc(address)["example"][0]) for _, address in hits)
        return [Example(a, b, Message(*message), number) for a, b, message, number in stored]


def _sentences(message: Message, direction: Direction, parse: Parser) -> Iterator[tuple[str, str]]:
    source, target = clean(message.source), clean(message.target)
    if not (_PROSE.fullmatch(source) and _PROSE.fullmatch(target)):  # Prose needs no parsing.
        plain, accelerator = without_accelerator([source], marks_in([source]))
        if accelerator:
            source, target = (
                written(plain),
                written(without_accelerator([target], accelerator.mark)[0]),
            )
        source, target = masked_pair(source, target, parse)
    pairs = sentence_pairs(source, target, direction, True) if _INNER_STOP.search(source) else []
    # A short or lopsided part shows a cut after an abbreviation, or in another place on each side.
    if pairs and all(" " in a and 0.5 < len(b) / len(a) < 2.5 for a, b, _ in pairs):
        yield from (pair[:2] for pair in pairs)
    else:
        yield source, target


def _stems(text: str) -> str:
    return " ".join(map(stem, words_of(text)))


def _digest(source: str) -> str:
    return hashlib.sha256(clean(source).encode(errors="replace")).hexdigest()[:24]
