"""What files of messages share: how a message is named in the lock, and whose its text is."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from t2t_keras.formats.document import Document, Unit
from t2t_keras.formats.read_back import written_safely
from t2t_keras.sync.lock import Author, Record, digest
from t2t_keras.sync.plan import Draft

SHOWN_CHARACTERS = 40
_PLAIN_KEY = re.compile(r"[!-~]{1,100}")


def name_of(unit: Unit) -> str:
    """Readable, so that related keys sort together and two branches' keys sort apart."""
    if not unit.context and not unit.plural_form and _PLAIN_KEY.fullmatch(unit.key):
        return unit.key
    whole = "\0".join([unit.context, unit.key, unit.plural_form])
    shown = " ".join(re.findall(r"\w+", whole))[:SHOWN_CHARACTERS]
    return f"{shown} #{digest(whole)}"


def message_of(unit: Unit) -> tuple[str, str]:
    """The same for all its plural forms."""
    return unit.context, unit.key


def by_name(records: Iterable[Record]) -> dict[str, list[Record]]:
    named = defaultdict(list)
    for record in records:
        named[record.name].append(record)
    return named


def standing(earlier: Sequence[Record], name: str, source: str, text: str) -> Record:
    """Whose a text is, and of which source. `source` is the digest of today's."""
    if same := [record for record in earlier if record.text == text]:
        return max(same, key=lambda record: (record.is_persons, record.source == source))
    # Whoever corrects the machine reads the source that it had. Whoever changes a person's text
    # along with its source has brought it up to date.
    if any(record.is_persons or record.source == source for record in earlier) or not earlier:
        return Record(name, Author.PERSON, source, text)
    return Record(name, Author.PERSON, earlier[0].source, text)


def written_whole(
    document: Document, wanted: Collection[int], drafts: Mapping[int, Draft]
) -> tuple[bytes, set[int]]:
    """The file, and the units in it. A message gets all the forms that it wants, or none."""
    units, present = document.units, set(drafts)
    while True:
        unfinished = {message_of(units[index]) for index in wanted if index not in present}
        present = {index for index in present if message_of(units[index]) not in unfinished}
        translations = {index: drafts[index].translated for index in sorted(present)}
        data, left_out = written_safely(document, translations)
        if not left_out:
            return data, present
        present -= set(left_out)
