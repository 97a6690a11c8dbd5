"""A catalogue's finished translations as pairs, in bounded memory."""

from collections import Counter
from collections.abc import Iterator

from t2t_keras.formats.document import State
from t2t_keras.formats.lines import record_lines
from t2t_keras.formats.plural_rules import ONE_FORM, TWO_FORMS, Plurals, plurals_by
from t2t_keras.formats.po.directives import FormatString
from t2t_keras.formats.po.header import languages_of, plurals_of
from t2t_keras.formats.po.syntax import CHARSET, Message, parse
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.segments import written


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, ...]]:
    last_header, is_reversed = None, False
    for header, (source, target, sense) in _finished(file, sides.config.encoding, dropped):
        if header != last_header:
            # Only a translation shows that the header is true: templates name any language.
            source_lang, target_lang = languages_of(header)
            target_lang = sides.languages_by_path.get(file, target_lang)
            last_header, is_reversed = header, sides.is_reversed(file, source_lang, target_lang)
        yield (target, source, sense) if is_reversed else (source, target, sense)


def declared_languages(file: DataFile, encoding: str) -> tuple[str, str] | None:
    """Of the source and the target. None for a catalogue with no translation."""
    return next((languages_of(header) for header, _ in _finished(file, encoding, Counter())), None)


def _finished(
    file: DataFile, encoding: str, dropped: Counter[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each finished pair with its context, after the header that it stands under."""
    header, plurals = "", None
    for message in parse(file, record_lines(file, encoding, CHARSET.encode()), dropped):
        if message.is_header:
            dropped["catalogue header"] += 1
            header = message.strings.get("msgstr", "")
            plurals = plurals_of(header)
        elif message.state is not State.TRANSLATED:
            dropped["fuzzy" if message.state is State.DRAFT else "untranslated"] += 1
        else:
            for pair in _pairs_of(message, plurals, dropped):
                yield header, (*pair, message.strings.get("msgctxt", ""))


def _pairs_of(
    message: Message, plurals: Plurals | None, dropped: Counter[str]
) -> Iterator[tuple[str, str]]:
    strings = message.strings
    if "java-format" in message.flags:  # It doubles each apostrophe.
        syntax = FormatString(message.flags, strings["msgid"])
        strings = {keyword: written(syntax.read(text)) for keyword, text in strings.items()}
    if "msgid_plural" not in strings:
        yield strings["msgid"], strings.get("msgstr", "")
        return
    count = sum(keyword.startswith("msgstr[") for keyword in strings)
    if not plurals and count > 2:
        dropped["plurals with no Plural-Forms"] += 1
        return
    plurals = plurals or plurals_by(TWO_FORMS if count == 2 else ONE_FORM)
    targets = [strings.get(f"msgstr[{form}]", "") for form in range(count)]
    yield from plurals.pairs(strings["msgid"], strings["msgid_plural"], targets, dropped)
