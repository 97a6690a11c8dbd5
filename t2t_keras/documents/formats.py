"""Which module reads a file."""

import importlib
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from t2t_keras.documents.document import Document, Source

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


def format_of(name: str | PurePath) -> str:
    """By the suffix. "" if it is none of ours."""
    suffix = PurePath(name).suffix.lower()
    return next((kind for kind, suffixes in SUFFIXES.items() if suffix in suffixes.split()), "")


def read_document(kind: str, source: "Source") -> "Document":
    return importlib.import_module(f"t2t_keras.documents.{kind}").read(source)
