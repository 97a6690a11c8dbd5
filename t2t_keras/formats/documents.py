"""Which module reads a file."""

import importlib
from pathlib import Path, PurePath

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source
from t2t_keras.formats.unpacking import files_at
from t2t_keras.text.languages import Language

SUFFIXES = {
    "lines": ".txt",
    "po": ".po .pot",
    "xliff": ".xlf .xliff .sdlxliff .mqxliff .mxliff",
    "json": ".json .arb",
    "html": ".html .htm .xhtml",
    "markdown": ".md .markdown",
    "subtitles": ".srt .vtt",
    "docx": ".docx",
}
CORPUS_SUFFIXES = ("src", "source", "tgt", "trg", "target", "ref", "hyp", "tok", "sgm", "sgml")
# Each is a language's code, and far more often that of a program's file.
PROGRAM_SUFFIXES = ("as", "cs", "el", "ml", "pl", "ps", "sc", "sh", "so", "sv", "ts", "lua")


def format_of(name: str | PurePath) -> str:
    """By the suffix. "" if it is none of ours."""
    suffix = PurePath(name).suffix.lower()
    return next((kind for kind, suffixes in SUFFIXES.items() if suffix in suffixes.split()), "")


def format_to_translate(path: Path, source_lang: str) -> str:
    """Read as lines, a file of an unknown kind would have its keys and its syntax translated."""
    suffix = path.suffix if format_of(path) else files_at(path)[0].suffix
    if kind := format_of(f"name{suffix}"):
        return kind
    if suffix[1:] in ("", source_lang, *CORPUS_SUFFIXES) or _is_language(suffix[1:]):
        return "lines"
    raise UserError(
        f"{path} is of no format that can be translated: if each of its lines is plain text, add "
        "--input_format=lines."
    )


def _is_language(suffix: str) -> bool:

    return suffix not in PROGRAM_SUFFIXES and bool(Language.of(suffix))


def read_document(kind: str, source: Source) -> Document:
    return importlib.import_module(f"t2t_keras.formats.{kind}").read(source)
