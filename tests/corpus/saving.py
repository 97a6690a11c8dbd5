"""Writers of each format, independent of our readers, and shorthands for reading back."""

import csv
import io
import json
from collections import Counter
from xml.sax.saxutils import escape

import openpyxl
import pyarrow
import pytest
from babel.messages.pofile import escape as po_quote
from pyarrow import parquet

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs

PAIRS = [("Hello, you.", "Grüß dich!"), ('He said "no".', "Er sagte „nein“."), ("007", "NA")]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(data, dropped=None, **settings):
    data = [str(value) for value in (data if isinstance(data, list) else [data])]
    return list(read_pairs(data, ReadConfig(**settings), Counter() if dropped is None else dropped))


def refusal(data, **settings):
    with pytest.raises(UserError) as caught:
        read(data, **settings)
    return str(caught.value)


def as_csv(pairs, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([("en", "de"), *pairs])
    return text.getvalue()


def as_tsv(pairs):
    return as_csv(pairs, delimiter="\t")


def as_jsonl(pairs):
    records = ({"translation": {"en": en, "de": de}} for en, de in pairs)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def as_parquet(pairs):
    stream = io.BytesIO()
    rows = [{"id": 1, "translation": {"en": en, "de": de}} for en, de in pairs]
    parquet.write_table(pyarrow.Table.from_pylist(rows), stream)
    return stream.getvalue()


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"  # Even if it starts with "=".
    book.save(stream)
    return stream.getvalue()


def as_xlsx(pairs):
    return workbook(pairs=[("en", "de"), *pairs])


def tmx_unit(**segments):
    variants = (f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in segments.items())
    return f"<tu>{''.join(variants)}</tu>\n"


def tmx(*units, prologue='<?xml version="1.0" encoding="UTF-8"?>\n'):
    return f'{prologue}<tmx version="1.4"><header srclang="en"/><body>{"".join(units)}</body></tmx>'


def as_tmx(pairs):
    return tmx(*(tmx_unit(en=escape(en), de=escape(de)) for en, de in pairs))


def xliff1(units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2" '
        'xmlns:sdl="urn:sdl" xmlns:mq="MQXliff" xmlns:m="urn:memsource">'
        f'<file source-language="en" target-language="de-DE"><body>{units}</body></file></xliff>'
    )


def xliff2(segments):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">'
        f'<file id="f"><unit id="u">{segments}</unit></file></xliff>'
    )


def _units(tag, pairs):
    return "".join(
        f"<{tag}><source>{escape(en)}</source><target>{escape(de)}</target></{tag}>\n"
        for en, de in pairs
    )


def as_po(pairs):
    entries = (f"msgid {po_quote(en)}\nmsgstr {po_quote(de)}\n" for en, de in pairs)
    return 'msgid ""\nmsgstr "Language: de\\n"\n\n' + "\n".join(entries)


TEXT_WRITERS = {
    "a.csv": as_csv,
    "semicolons.csv": lambda pairs: as_csv(pairs, delimiter=";"),
    "a.tsv": as_tsv,
    "a.jsonl": as_jsonl,
    "a.tmx": as_tmx,
    "one.xlf": lambda pairs: xliff1(_units("trans-unit", pairs)),
    "two.xliff": lambda pairs: xliff2(_units("segment", pairs)),
    "a.po": as_po,
}
WRITERS = TEXT_WRITERS | {"a.xlsx": as_xlsx, "a.parquet": as_parquet}
