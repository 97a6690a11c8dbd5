"""The table of formats, and which of them a file has."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.formats import (
    android,
    delimited,
    docx,
    fluent,
    html,
    json,
    lines,
    markdown,
    po,
    properties,
    qt,
    records,
    resx,
    strings,
    stringsdict,
    subtitles,
    tmx,
    xcstrings,
    xliff,
    xlsx,
    yaml,
)
from t2t_keras.formats.document import Document, Source
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile, files_at
from t2t_keras.text.languages import Language

# Each source and target, and after them the sense and the key where the format has those.
PairReader = Callable[[DataFile, Sides, Counter[str]], Iterator[tuple[str, ...]]]


class Format(NamedTuple):
    suffixes: str
    read: Callable[[Source], Document] | None = None  # If it can be translated.
    pairs: PairReader | None = None  # If one file holds both languages.
    start: bytes = b""  # The pattern that shows such a file, where its suffix does not.
    # The source and target language of a catalogue, to choose among several.
    languages: Callable[[DataFile, str], tuple[str, str] | None] | None = None


# A comment may hold a >, and a DOCTYPE may hold entities, up to its ]>.
_XML_PROLOGUE = rb"(?s)(?:\s|<!--.*?-->|<[?!][^>]*>|\]\s*>)*+"
FORMATS = {
    "lines": Format(".txt", lines.read),
    "po": Format(
        ".po .pot", po.read, po.pairs, rb'(\s*#.*\n)*+\s*msg(id|ctxt)\s*"', po.declared_languages
    ),
    "xliff": Format(
        ".xlf .xliff .sdlxliff .mqxliff .mxliff",
        xliff.read,
        xliff.pairs,
        _XML_PROLOGUE + rb"<(\w+:)?xliff\b",
        xliff.declared_languages,
    ),
    "qt": Format(".ts", qt.read, qt.pairs, _XML_PROLOGUE + rb"<TS\b", qt.declared_languages),
    "json": Format(".json .arb", json.read),
    "yaml": Format(".yml .yaml", yaml.read),
    "fluent": Format(".ftl", fluent.read),
    "android": Format(".xml", android.read, start=_XML_PROLOGUE + rb"<resources\b"),
    "stringsdict": Format(".stringsdict", stringsdict.read),
    "resx": Format(".resx .resw", resx.read),
    "strings": Format(".strings", strings.read),
    "xcstrings": Format(".xcstrings", xcstrings.read, xcstrings.pairs),
    "properties": Format(".properties", properties.read),
    "html": Format(".html .htm .xhtml", html.read),
    "markdown": Format(".md .markdown .mdx", markdown.read),
    "subtitles": Format(".srt .vtt", subtitles.read),
    "docx": Format(".docx", docx.read),
    "delimited": Format(".tsv .csv", pairs=delimited.read),
    "jsonl": Format(
        ".jsonl .ndjson .json", pairs=records.read_json_lines, start=rb'\s*\{\s*"[^"\n]*"\s*:'
    ),
    "parquet": Format(".parquet", pairs=records.read_parquet, start=rb"PAR1\x15"),
    "xlsx": Format(".xlsx .xlsm", pairs=xlsx.read, start=rb"PK\x03\x04"),
    "tmx": Format(".tmx", pairs=tmx.pairs, start=_XML_PROLOGUE + rb"<tmx\b"),
}
# Of the formats that can be translated, by the names that --input_format takes.
SUFFIXES = {name: each.suffixes for name, each in FORMATS.items() if each.read}
KEYED = SUFFIXES.keys() - {"lines", "html", "markdown", "subtitles", "docx"}
BILINGUAL = [name for name, each in FORMATS.items() if each.pairs]
SHARED_SUFFIXES = (".xml", ".ts")  # Most such files are of other kinds, so their start decides.
CORPUS_SUFFIXES = ("src", "source", "tgt", "trg", "target", "ref", "hyp", "tok", "sgm", "sgml")
# Each is a language's code, and far more often that of a program's file.
PROGRAM_SUFFIXES = ("as", "cs", "el", "ml", "pl", "ps", "sc", "sh", "so", "sv", "ts", "lua")
_TREE = rb"(\s*\*x\*.*\n)*+\s*(\(\s*+[A-Z0-9$=`-]*+\s*+){2,40}[^\s()]+\)[\s()]"


def format_of(name: str | PurePath) -> str:
    """By the suffix. "" if it is none of ours."""
    suffix = PurePath(name).suffix.lower()
    return next((kind for kind, suffixes in SUFFIXES.items() if suffix in suffixes.split()), "")


def format_of_file(file: DataFile) -> str:
    if file.suffix not in SHARED_SUFFIXES or file.is_pipe:
        return format_of(file.name)
    return _by_start(file.head(), SUFFIXES)


def format_to_translate(path: Path, source_lang: str) -> str:
    """Read as lines, a file of an unknown kind would have its keys and its syntax translated."""
    file = DataFile(path) if format_of(path) else files_at(path)[0]
    if kind := format_of_file(file):
        return kind
    suffix = file.suffix
    if suffix[1:] in ("", source_lang, *CORPUS_SUFFIXES) or _is_language(suffix[1:]):
        return "lines"
    raise UserError(
        f"{path} has no known format: if each of its lines is plain text, add --input_format=lines."
    )


def _is_language(suffix: str) -> bool:
    return suffix not in PROGRAM_SUFFIXES and bool(Language.of(suffix))


def read_document(kind: str, source: Source) -> Document:
    if kind not in FORMATS or not (read := FORMATS[kind].read):
        raise UserError(f"{source.file} cannot be translated: give one of {', '.join(SUFFIXES)}.")
    document = read(source)
    source.check_count(len(document.units))

    def read_again(data: bytes) -> Document:
        file = dataclasses.replace(source.file, data=data)
        if document.is_bilingual:
            return read(dataclasses.replace(source, file=file, encoding=""))
        return read(Source(file, source_lang=source.target_lang))

    return document._replace(read_again=read_again)


def bilingual_format(file: DataFile) -> str:
    """By the file's suffix, or else by how it starts."""
    for name, each in FORMATS.items():
        if each.pairs and file.suffix in set(each.suffixes.split()) - set(SHARED_SUFFIXES):
            return name
    head = file.head()
    if name := _by_start(head, BILINGUAL):
        return name
    if file.suffix in (".mo", ".gmo"):
        raise UserError(f"{file} is a compiled catalogue: give its .po file, or run msgunfmt.")
    if re.match(_TREE, head):
        raise UserError(f"{file} holds parse trees: add --task=parsing.")
    if file.suffix in (".sgm", ".sgml"):
        raise UserError(f"{file} holds one language: give SOURCE.sgm,REFERENCE.sgm.")
    if format_of_file(file) in KEYED:
        raise UserError(f"{file} holds one language: give SOURCE_FILE,TARGET_FILE.")
    if file.suffix == ".xml" or head.startswith(b"<?xml"):
        raise UserError(f"{file} is XML, but neither TMX nor XLIFF: export it as one of those.")
    return "delimited"


def pairs_of(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, ...]]:
    read = FORMATS[bilingual_format(file)].pairs
    assert read
    return read(file, sides, dropped)


def is_bilingual(file: DataFile) -> bool:
    """Whether the file is surely more than sentences in one language."""
    head = file.head()
    if _by_start(head, BILINGUAL):
        return True
    lines = [line.strip() for line in head.split(b"\n")[:-1] if line.strip()]
    separators = rb"\t|[,;]\S" if file.suffix == ".csv" else rb"\t"
    return sum(bool(re.search(separators, line)) for line in lines) > max(1, 0.9 * len(lines))


def _by_start(head: bytes, names: Iterable[str]) -> str:
    return next((x for x in names if FORMATS[x].start and re.match(FORMATS[x].start, head)), "")
