"""What a label says: `de`, `DE`, `de_AT`, `deu`, `German` and `text_de` all name one language."""

import dataclasses
import functools
import re
import unicodedata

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
# OPUS-MT's own codes.
_ALIASES = {"pob": "pt-BR", "zhs": "zh-Hans", "zht": "zh-Hant", "jap": "ja"}
_PUNCTUATION = " _-:()[]/"


@dataclasses.dataclass(frozen=True)
class Language:
    """What a label names. It is false if that is no language, and then only has its label."""

    code: str = ""
    variant: frozenset[str] = frozenset()  # Region and script, such as {"at"}.
    label: str = dataclasses.field(default="", compare=False)

    @staticmethod
    @functools.lru_cache(maxsize=4096)  # Each file of a folder asks about the same labels.
    def of(label: str) -> "Language":
        """Of a heading, a key or a tag."""
        if re.fullmatch("[a-z]{2}", label) and localedata.exists(label):  # It needs no tables.
            return Language(label, label=label)
        return dataclasses.replace(_named_language(label) or Language(), label=label)

    @staticmethod
    def of_locale(name: str) -> "Language":
        """gettext's sr_RS@latin as sr_Latn_RS. A modifier that names no script is dropped."""
        locale, _, modifier = name.partition("@")
        language, *region = locale.split("_", 1)
        script = {"latin": ["Latn"], "cyrillic": ["Cyrl"]}.get(modifier, [])
        return Language.of("_".join([language, *script, *region]))

    def __bool__(self) -> bool:
        return bool(self.code)

    @property
    def tag(self) -> str:
        """As files and tools name it: de for deu or German, and pt-BR for pt_br."""
        subtags = (each for each in self.variant if re.fullmatch(r"[a-z]{2}|[a-z]{4}|\d{3}", each))
        ordered = sorted(subtags, key=len, reverse=True)
        parts = [each.title() if len(each) == 4 else each.upper() for each in ordered]
        return "-".join([self.code, *parts]) if self else self.label

    @property
    def name(self) -> str:
        """In English."""
        return Locale("en").languages.get(self.code, self.label)

    @property
    def is_right_to_left(self) -> bool:
        return self.written[-4:] in ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg")

    @functools.cached_property
    def written(self) -> str:
        """With its script, given or likely: zh_TW and zh-Hant are one, and zh is another."""
        return self.in_full.rpartition("-")[0] if self else self.label

    @functools.cached_property
    def in_full(self) -> str:
        """With its script and its region, given or likely: zh-Hant-TW for zh-Hant."""
        import langcodes  # Late, as its tables load slowly.

        if not self:
            return self.label
        likely = langcodes.get(self.tag).maximize()
        return f"{self.code}-{likely.script}-{likely.territory}"


def _named_language(label: str) -> Language | None:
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
    if (tagged := Language.of(remark)).code == code and "-" in remark:
        return tagged  # German (de-AT)
    return Language(code, frozenset(variant or filter(None, [remark])) - {code})


@functools.lru_cache(maxsize=4096)
def closeness(wanted: str, label: str) -> int:
    """2 for the very language, 1 if only one of the two names a variant, 0 for another."""
    if plain(wanted).replace("_", "-") == plain(label).replace("_", "-"):
        return 2
    ours, theirs = Language.of(wanted), Language.of(label)
    if not ours or not theirs or ours.code != theirs.code:
        return 0
    if ours.variant == theirs.variant:
        return 2
    return int(ours.variant < theirs.variant or theirs.variant < ours.variant)


def role_of(label: str) -> int | None:
    """0 for a label such as `Source text`, 1 for one such as `Target (de)`."""
    text = _without_filler(label)
    for side, role in enumerate(_ROLES):
        if role.search(text) and (role.fullmatch(text) or Language.of(label)):
            return side
    return None


def is_bookkeeping(label: str) -> bool:
    return bool(_NOT_TEXT.fullmatch(plain(label)))


def is_plain_heading(label: str) -> bool:
    return bool(_PLAIN_HEADING.fullmatch(plain(label)))


def plain(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).lower().split())


def _tagged_language(text: str) -> Language | None:
    import langcodes

    try:
        tag = langcodes.Language.get(_ALIASES.get(text, text)).prefer_macrolanguage()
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
