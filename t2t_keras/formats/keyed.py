"""Two files of messages, one in each language, paired by their keys."""

from collections import Counter
from collections.abc import Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source, State
from t2t_keras.formats.registry import BILINGUAL, FORMATS, KEYED, format_of_file, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language
from t2t_keras.text.placeholders import formats
from t2t_keras.text.segments import written

Messages = dict[tuple[str, str], dict[str, str]]  # By context and key, and then by plural form.
LONGEST_SHARED = 2  # Words. A longer text that is the same in both files was never translated.


def are_keyed(source_file: DataFile, target_file: DataFile, encoding: str) -> bool:
    """Two catalogues count only if they name different languages."""
    kind, other = format_of_file(source_file), format_of_file(target_file)
    if kind != other and KEYED.intersection((kind, other)).difference(BILINGUAL):
        raise UserError(
            f"{source_file} and {target_file} have different formats, so their keys cannot be "
            "paired: give two files of one format."
        )
    if kind != other or kind not in KEYED:
        return False
    if not FORMATS[kind].pairs:
        return True
    declared = FORMATS[kind].languages
    if not declared:
        return False
    first, second = (declared(file, encoding) or ("", "") for file in (source_file, target_file))
    return bool(second[1]) and first[1] != second[1]


def read(
    source_file: DataFile, target_file: DataFile, encoding: str, dropped: Counter[str]
) -> Iterator[tuple[str, ...]]:
    sources = _messages(source_file, encoding, is_source=True)
    targets = _messages(target_file, encoding, is_source=False)
    if sources and targets and sources.keys().isdisjoint(targets):
        raise UserError(
            f"{source_file} and {target_file} share no key: give one file's messages in two "
            "languages, or repeat the option for files that each hold both."
        )
    dropped.update("with no source" for _ in targets.keys() - sources.keys())
    for name, forms in sources.items():
        for form, source in forms.items():
            target = _target(form, forms, targets.get(name, {}))
            if not target or target == source and len(source.split()) > LONGEST_SHARED:
                dropped["untranslated"] += 1
            elif form and formats(source) != formats(target):
                dropped["plural forms with other placeholders"] += 1
            else:
                yield source, target, "", name[1]


def _messages(file: DataFile, encoding: str, is_source: bool) -> Messages:
    document = read_document(format_of_file(file), Source(file, encoding))
    has_own_sources = not document.is_bilingual or is_source and _is_base(file, encoding, document)
    messages: Messages = {}
    for unit in document.units:
        stands_for_itself = has_own_sources and unit.state is not State.LOCKED
        if text := unit.finished or (unit.source if stands_for_itself else []):
            messages.setdefault((unit.context, unit.key), {})[unit.plural_form] = written(text)
    return messages


def _is_base(file: DataFile, encoding: str, catalogue: Document) -> bool:
    """Whether it is a template or in its sources' language. In any other, a gap has no text."""
    declared = FORMATS[format_of_file(file)].languages
    source_lang, target_lang = declared and declared(file, encoding) or ("", "")
    is_template = not any(unit.target for unit in catalogue.units)
    is_same = Language.of(target_lang).code == Language.of(source_lang or "en").code
    return is_template or is_same


def _target(form: str, sources: dict[str, str], targets: dict[str, str]) -> str:
    """In Polish, "other" is for fractions, and "few" translates the English plural."""
    if form == "other" and "few" in targets and "few" not in sources:
        return targets["few"]
    return targets.get(form, "")
