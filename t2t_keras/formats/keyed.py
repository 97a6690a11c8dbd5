"""Two files of messages, one in each language, paired by their keys."""

from collections import Counter
from collections.abc import Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Source, State
from t2t_keras.formats.registry import FORMATS, KEYED, format_of_file, read_document
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.placeholders import formats
from t2t_keras.text.plurals import forms_for
from t2t_keras.text.segments import written

Messages = dict[tuple[str, str], dict[str, str]]  # By context and key, and then by plural form.
LONGEST_SHARED = 2  # Words. A longer text that is the same in both files was never translated.


def are_keyed(source_file: DataFile, target_file: DataFile, encoding: str) -> bool:
    """Two catalogues count only if they name different languages."""
    kind = format_of_file(source_file)
    if kind != format_of_file(target_file) or kind not in KEYED:
        return False
    if not FORMATS[kind].pairs:
        return True
    declared = FORMATS[kind].languages
    if not declared:
        return False
    first, second = (declared(file, encoding) or ("", "") for file in (source_file, target_file))
    return bool(second[1]) and first[1] != second[1]


def read(
    source_file: DataFile, target_file: DataFile, sides: Sides, dropped: Counter[str]
) -> Iterator[tuple[str, ...]]:
    sources = _messages(source_file, sides.config.encoding, is_source=True)
    targets = _messages(target_file, sides.config.encoding, is_source=False)
    if sources and targets and sources.keys().isdisjoint(targets):
        raise UserError(
            f"{source_file} and {target_file} share no key: give one file's messages in two "
            "languages, or repeat the flag for files that each hold both."
        )
    dropped.update("with no source" for _ in targets.keys() - sources.keys())
    for name, forms in sources.items():
        for form, source in forms.items():
            target = _target(form, forms, targets.get(name, {}), sides)
            if not target or target == source and len(source.split()) > LONGEST_SHARED:
                dropped["untranslated"] += 1
            elif form and formats(source) != formats(target):
                dropped["plural forms with other placeholders"] += 1
            else:
                yield source, target, "", name[1]


def _messages(file: DataFile, encoding: str, is_source: bool) -> Messages:
    document = read_document(format_of_file(file), Source(file, encoding))
    messages: Messages = {}
    for unit in document.units:
        if unit.state is State.TRANSLATED:
            text = unit.target
        elif unit.state is State.EMPTY and (is_source or not document.is_bilingual):
            text = unit.source
        else:
            continue
        messages.setdefault((unit.context, unit.key), {})[unit.plural_form] = written(text or [])
    return messages


def _target(form: str, sources: dict[str, str], targets: dict[str, str], sides: Sides) -> str:
    """In Polish, "other" is for fractions, and "few" translates the English plural."""
    source_lang, target_lang = sides.languages
    fitting = (
        each.category
        for each in (forms_for(sources, source_lang, target_lang) if form == "other" else ())
        if each.source_category == form and (each.count or 0) > 1 and each.count != 1_000_000
    )
    return next((targets[name] for name in (*fitting, form) if name in targets), "")
