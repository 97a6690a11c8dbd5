"""Word documents: the body, headers, footers, notes and text boxes. All else stays as it is."""

import copy
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping

from lxml import etree

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source, State, Unit, has_letters
from t2t_keras.formats.docx_language import set_language
from t2t_keras.formats.docx_runs import TEXTS, fill, is_code, to_segment
from t2t_keras.formats.limits import MAX_ARCHIVE_MEMBERS
from t2t_keras.formats.unpacking import check_packing
from t2t_keras.formats.xml import Element, name_of, parse
from t2t_keras.text.languages import Language
from t2t_keras.text.segments import Translated

_WITH_TEXT = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
_WITH_LANGUAGE = ("word/styles.xml", "docProps/core.xml")
_WITH_OTHER_TEXT = re.compile(r"word/(comments|charts/chart(Ex)?|diagrams/data)\d*\.xml")
# Text that stays as it is, by the name of its element: what it is, and a path to its words.
_PASSED_OVER = {
    "comment": ("a comment", ".//text()"),
    "chartSpace": ("a chart", ".//*[local-name()='t' or local-name()='v']/text()"),
    "dataModel": ("SmartArt", ".//text()"),
    "txBody": ("a shape on a canvas", ".//text()"),
    "docPr": ("a picture's description", "@descr | @title"),
    "textpath": ("WordArt or a watermark", "@string"),
    "dropDownList": ("a list of choices", "*/@*"),
    "comboBox": ("a list of choices", "*/@*"),
    "del": ("deleted text", ".//text()"),
    "altChunk": ("an embedded file", "@*"),
    "OLEObject": ("an embedded file", "@*"),
}
_REPEATS_TEXT = re.compile(r"\s*(TOC|REF|STYLEREF|INDEX|TITLE|DOCPROPERTY)\b")  # Of fields.
# A translation has more or fewer of these.
_OF_RUNS = {"r", "rPr", "proofErr", *TEXTS}


def read(source: Source) -> Document:
    archive = _opened(source)
    parts = {
        name: _part(source, archive, name)
        for name in archive.namelist()
        if _WITH_TEXT.fullmatch(name) or _WITH_OTHER_TEXT.fullmatch(name) or name in _WITH_LANGUAGE
    }
    left_out = [each for name, root in parts.items() for each in _passed_over(name, root)]
    parts = {name: root for name, root in parts.items() if not _WITH_OTHER_TEXT.fullmatch(name)}
    paragraphs, units = [], []
    for name, root in parts.items():
        for number, paragraph in enumerate(_paragraphs(root), 1):
            segment, usual = to_segment(paragraph)
            if has_letters(segment):
                state = State.LOCKED if is_code(paragraph) else State.EMPTY
                paragraphs.append((paragraph, usual))
                units.append(Unit(f"paragraph {number} of {name[5:-4]}", segment, state=state))
                source.check_count(len(units))

    def write(translations: Mapping[int, Translated]) -> bytes:
        copies = copy.deepcopy(parts)
        twins = dict(zip(_paragraphs(*parts.values()), _paragraphs(*copies.values()), strict=True))
        target = Language.of(source.target_lang)
        # In order, so that a paragraph is filled before those of a text box in it.
        for index, translated in sorted(translations.items()):
            paragraph, usual = paragraphs[index]
            if not units[index].is_kept(translated):
                fill(twins[paragraph], paragraph, translated.segment, usual, target)
        code = set(filter(is_code, twins.values()))
        for root in copies.values() if target else ():
            set_language(root, Language.of(source.source_lang), target, code)
        saved = {name: _saved(root) for name, root in copies.items()}
        return _packed(archive, {n: data for n, data in saved.items() if data != _saved(parts[n])})

    def structure() -> object:
        return [Counter(_fixed_elements(each)) for each in _paragraphs(*parts.values())]

    return Document(units, write, structure=structure, left_out=left_out)


def _opened(source: Source) -> zipfile.ZipFile:
    with source.file.open() as stream:
        data = stream.read()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        entries = archive.infolist()
        check_packing(source.file, sum(entry.file_size for entry in entries), len(data))
        is_whole = len(entries) <= MAX_ARCHIVE_MEMBERS and archive.testzip() is None
    except (zipfile.BadZipFile, RuntimeError, EOFError, ValueError, zlib.error):
        is_whole = False
    if not is_whole or not any(entry.filename.startswith("word/document") for entry in entries):
        raise UserError(
            f"{source.file} is damaged, has a password or is not a .docx: save it again from Word."
        )
    source.check_size(sum(e.file_size for e in entries if e.filename.endswith(".xml")))
    return archive


def _part(source: Source, archive: zipfile.ZipFile, name: str) -> Element:
    data = archive.read(name)
    source.check_count(data.count(b"</w:p>"))  # Before the tree, which takes far more memory.
    root = parse(data, source, name)
    if root.getroottree().docinfo.doctype:
        raise source.fault(name, "a Word file has no DOCTYPE: save the file again from Word")
    return root


def _paragraphs(*roots: Element) -> list[Element]:
    return [each for root in roots for each in root.iter("{*}p") if "wordprocessingml" in each.tag]


def _passed_over(part: str, root: Element) -> Iterator[tuple[str, str]]:
    place = part.removeprefix("word/").removesuffix(".xml")
    for element in root.iter(*(f"{{*}}{name}" for name in _PASSED_OVER)):
        kind, path = _PASSED_OVER[name_of(element)]
        if has_letters(element.xpath(path)):
            yield place, f"it is {kind}"
    for field in root.iter("{*}instrText", "{*}fldSimple"):
        if _REPEATS_TEXT.match(
            field.get(field.tag.replace("fldSimple", "instr"), field.text or "")
        ):
            yield place, "it is a field: update it in Word, with Ctrl+A and F9"


def _fixed_elements(parent: Element) -> Iterator[str]:
    """Links, pictures, bookmarks and the like, without those of a text box's paragraphs."""
    for child in parent:
        if (name := name_of(child)) not in _OF_RUNS:
            yield name
        if name not in ("p", "rPr"):
            yield from _fixed_elements(child)


def _saved(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def _packed(old: zipfile.ZipFile, changed: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as new:
        for entry in old.infolist():
            # Writing changes the entry, which the old archive still needs.
            new.writestr(copy.copy(entry), changed.get(entry.filename) or old.read(entry))
    return packed.getvalue()
