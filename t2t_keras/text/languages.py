"""What a label says: `de`, `DE`, `de_AT`, `deu`, `German` and `text_de` all name one language."""

import functools
import re
import unicodedata
from typing import NamedTuple

import langcodes
from babel import Locale, localedata

# Spreadsheets name languages in English, in their own words, or in those of their author.
_NAMING_LOCALES = ("en", "de", "fr", "es", "it", "pt", "nl", "ru", "ja", "zh")
_SELF_NAMED = "ar bg ca cs da el et fa fi he hi hr hu id ko lt lv no pl ro sk sl sv th tr uk vi"
_FILLER = re.compile(
    r"(?<![a-z])(text|sentences?|segments?|strings?|phrases?|words?|terms?)(?![a-z])"
)
_ROLES = (
    re.compile(r"(?<![a-z])(source|src|original|input|msgid|quelle|ausgangstext)s?(?![a-z])"),
    re.compile(
        r"(?<![a-z])(target|tgt|trg|translation|translated|reference|ref|output|msgstr|ziel"
        r"|zieltext|übersetzung|traduction|traducción|cible)s?(?![a-z])"
    ),
)
# Indonesian and Norwegian have these codes, but far more columns of numbers do.
_NOT_TEXT = re.compile(
    r"|#|id|no\.?|nr\.?|number|index|idx|key|.*[ _]id|unnamed.*|notes?|comments?|context|url"
    r"|attribution|licen[cs]e|author|date|score|status|domain|category|__.*"
)
_PLAIN_HEADING = re.compile(r"(text|sentence|col|column|lang|language|field|l)[ _]?[\dab]?")
_PUNCTUATION = " _-:()[]/"


class Language(NamedTuple):
    code: str
    variant: frozenset[str]  # Region and script, such as {"at"}.


@functools.lru_cache(maxsize=4096)  # Each file of a folder asks about the same labels.
def language_of(label: str) -> Language | None:
    """The language that a heading, a key or a tag names, if any."""
    if not 0 < len(label) <= 60:
        return None
    text = _without_filler(label)
    for role in _ROLES:
        text = role.sub("", text).strip(_PUNCTUATION)
    if tagged := _tagged_language(text):
        return tagged
    name, _, remark = (part.strip(_PUNCTUATION) for part in text.partition("("))
    if not (found := _names().get(text) or _names().get(name)):
        return None
    code, *variant = found.lower().split("_")
    if (tagged := language_of(remark)) and tagged.code == code and "-" in remark:
        return tagged  # German (de-AT)
    return Language(code, frozenset(variant or filter(None, [remark])) - {code})


def language_name(label: str) -> str:
    """In English, or the label itself if it names no language."""
    language = language_of(label)
    return Locale("en").languages.get(language.code, label) if language else label


@functools.lru_cache(maxsize=4096)
def closeness(wanted: str, label: str) -> int:
    """2 for the very language, 1 if only one of the two names a variant, 0 for another."""
    if plain(wanted).replace("_", "-") == plain(label).replace("_", "-"):
        return 2
    ours, theirs = language_of(wanted), language_of(label)
    if not ours or not theirs or ours.code != theirs.code:
        return 0
    if ours.variant == theirs.variant:
        return 2
    return int(ours.variant < theirs.variant or theirs.variant < ours.variant)


@functools.lru_cache(maxsize=4096)
def written_language(label: str) -> str:
    """The language and its script, given or likely: zh_TW and zh-Hant are one, and zh another."""
    if not (language := language_of(label)):
        return label
    tag = label if langcodes.tag_is_valid(label) else language.code
    return f"{language.code}-{langcodes.get(tag).maximize().script}"


def tag_of_locale(name: str) -> str:
    """gettext's sr_RS@latin as sr_Latn_RS. A modifier that names no script is dropped."""
    locale, _, modifier = name.partition("@")
    language, *region = locale.split("_", 1)
    script = {"latin": ["Latn"], "cyrillic": ["Cyrl"]}.get(modifier, [])
    return "_".join([language, *script, *region])


def role_of(label: str) -> int | None:
    """0 for a label such as `Source text`, 1 for one such as `Target (de)`."""
    text = _without_filler(label)
    for side, role in enumerate(_ROLES):
        if role.search(text) and (role.fullmatch(text) or language_of(label)):
            return side
    return None


def is_bookkeeping(label: str) -> bool:
    return bool(_NOT_TEXT.fullmatch(plain(label)))


def is_plain_heading(label: str) -> bool:
    return bool(_PLAIN_HEADING.fullmatch(plain(label)))


def plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).lower().split())


def _tagged_language(text: str) -> Language | None:
    try:
        tag = langcodes.Language.get(text).prefer_macrolanguage()
    except ValueError:
        return None
    # To BCP 47, the second word of `en_comment` or `to_be_fixed` is a variant.
    if tag.variants or tag.extlangs or tag.language not in _known_codes():
        return None
    return Language(tag.language, frozenset(x.lower() for x in (tag.script, tag.territory) if x))


def _without_filler(label: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=Text|String|Sentence)", " ", label)
    return _FILLER.sub("", plain(spaced)).strip(_PUNCTUATION)


@functools.cache
def _known_codes() -> frozenset[str]:
    """Most three-letter words are some language's code, so those count only if CLDR covers it."""
    codes = (code for code in map(str, Locale("en").languages) if "_" not in code)
    return frozenset(code for code in codes if len(code) == 2 or localedata.exists(code))


@functools.cache
def _names() -> dict[str, str]:
    names = {}
    for locale in reversed(_NAMING_LOCALES):
        for code, name in Locale(locale).languages.items():
            if code.partition("_")[0] in _known_codes():
                names[plain(name)] = code
    for code in _SELF_NAMED.split():
        names[plain(Locale(code).languages[code])] = code
    return names
