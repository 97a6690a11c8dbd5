"""Word documents: the body, headers, footers, notes and text boxes. All else stays as it is."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence

from lxml import etree

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source, Unit, has_letters, monolingual
from t2t_keras.formats.docx_runs import fill, is_code, to_segment
from t2t_keras.formats.limits import MAX_ARCHIVE_MEMBERS
from t2t_keras.formats.unpacking import check_packing
from t2t_keras.formats.xml import Element, parse
from t2t_keras.text.segments import Translated

_WITH_TEXT = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
STYLES = "word/styles.xml"


def read(source: Source) -> Document:
    names = _member_names(source)
    parts = {
        name: _part(source, name) for name in names if _WITH_TEXT.fullmatch(name) or name == STYLES
    }
    paragraphs, units = [], []
    for name, root in parts.items():
        found = (each for each in root.iter("{*}p") if "wordprocessingml" in each.tag)
        for number, paragraph in enumerate(found, 1):
            segment, usual = to_segment(paragraph)
            if has_letters(segment) and not is_code(paragraph):
                paragraphs.append((paragraph, usual))
                units.append(Unit(f"paragraph {number} of {name[5:-4]}", segment))

    def write(translations: Sequence[Translated]) -> bytes:
        has_changed = False
        for (paragraph, usual), unit, translated in zip(
            paragraphs, units, translations, strict=True
        ):
            if not unit.is_kept(translated):
                fill(paragraph, translated.segment, usual)
                has_changed = True
        return _packed(source, parts if has_changed else {})

    return monolingual(units, write)


def _member_names(source: Source) -> list[str]:
    try:
        with zipfile.ZipFile(source.file.path) as archive:
            entries = archive.infolist()
            sizes = (
                sum(getattr(e, size) for e in entries) for size in ("file_size", "compress_size")
            )
            check_packing(source.file, *sizes)
            is_whole = len(entries) <= MAX_ARCHIVE_MEMBERS and archive.testzip() is None
    except (zipfile.BadZipFile, RuntimeError, EOFError, zlib.error):
        is_whole = False
    if not is_whole or not any(entry.filename.startswith("word/document") for entry in entries):
        raise UserError(
            f"{source.file} is damaged, has a password or is no .docx: save it again from Word."
        )
    source.check_size(sum(e.file_size for e in entries if e.filename.endswith(".xml")))
    return [entry.filename for entry in entries]


def _part(source: Source, name: str) -> Element:
    with zipfile.ZipFile(source.file.path) as archive:
        root = parse(archive.read(name), source, name)
    if root.getroottree().docinfo.doctype:
        raise source.fault(name, "Word writes no DOCTYPE: save the file again from Word")
    return root


def _packed(source: Source, parts: dict[str, Element]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(source.file.path) as old, zipfile.ZipFile(packed, "w") as new:
        for entry in old.infolist():
            if (root := parts.get(entry.filename)) is None:
                new.writestr(entry, old.read(entry))
                continue
            # Else the spelling checker would underline every word.
            for language in root.iter("{*}lang") if source.target_tag else ():
                language.set(language.tag.removesuffix("lang") + "val", source.target_tag)
            data = etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
            new.writestr(entry, data)
    return packed.getvalue()
