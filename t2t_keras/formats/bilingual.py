"""Which reader a bilingual file needs: by its suffix, or else by how it starts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats import delimited, po_pairs, records, tmx, xliff_pairs, xlsx
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile

FormatReader = Callable[[DataFile, Sides, Counter[str]], Iterator[tuple[str, str]]]

_BY_SUFFIX: dict[str, FormatReader] = {
    ".tsv": delimited.read,
    ".csv": delimited.read,
    ".jsonl": records.read_json_lines,
    ".ndjson": records.read_json_lines,
    ".json": records.read_json_lines,
    ".parquet": records.read_parquet,
    ".xlsx": xlsx.read,
    ".xlsm": xlsx.read,
    ".tmx": tmx.read,
    ".xlf": xliff_pairs.read,
    ".xliff": xliff_pairs.read,
    ".sdlxliff": xliff_pairs.read,
    ".mqxliff": xliff_pairs.read,
    ".mxliff": xliff_pairs.read,
    ".po": po_pairs.read,
    ".pot": po_pairs.read,
}
_XML_PROLOGUE = rb"\s*(<[?!][^>]*>\s*)*"
_TREE = rb"(\s*\*x\*.*\n)*+\s*(\(\s*+[A-Z0-9$=`-]*+\s*+){2,40}[^\s()]+\)[\s()]"
_BY_START: dict[bytes, FormatReader] = {
    rb"PAR1\x15": records.read_parquet,
    rb"PK\x03\x04": xlsx.read,
    _XML_PROLOGUE + rb"<tmx\b": tmx.read,
    _XML_PROLOGUE + rb"<(\w+:)?xliff\b": xliff_pairs.read,
    rb'\s*\{\s*"[^"\n]*"\s*:': records.read_json_lines,
    rb'(\s*#.*\n)*+\s*msg(id|ctxt)\s*"': po_pairs.read,
}


def reader_for(file: DataFile) -> FormatReader:
    if reader := _BY_SUFFIX.get(file.suffix):
        return reader
    head = file.head()
    if reader := _by_start(head):
        return reader
    if file.suffix in (".mo", ".gmo"):
        raise UserError(f"{file} is a compiled catalogue: give its .po file, or run msgunfmt.")
    if re.match(_TREE, head):
        raise UserError(f"{file} holds trees: add --task=parsing.")
    if file.suffix in (".sgm", ".sgml"):
        raise UserError(f"{file} holds one language: give SOURCE.sgm,REFERENCE.sgm.")
    if file.suffix == ".xml" or head.startswith(b"<?xml"):
        raise UserError(f"{file} is XML, but neither TMX nor XLIFF: export it as one of those.")
    return delimited.read


def is_bilingual(file: DataFile) -> bool:
    """Whether the file is surely more than sentences in one language."""
    head = file.head()
    if _by_start(head):
        return True
    lines = [line.strip() for line in head.split(b"\n")[:-1] if line.strip()]
    separators = rb"\t|[,;]\S" if file.suffix == ".csv" else rb"\t"
    return sum(bool(re.search(separators, line)) for line in lines) > max(1, 0.9 * len(lines))


def _by_start(head: bytes) -> FormatReader | None:
    return next((reader for start, reader in _BY_START.items() if re.match(start, head)), None)
