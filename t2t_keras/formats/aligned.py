"""Two files, line for line."""

import itertools
from collections.abc import Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats.lines import document_ids, sentences_of
from t2t_keras.formats.misalignment import Lengths, find_slip
from t2t_keras.formats.registry import is_bilingual
from t2t_keras.formats.unpacking import DataFile


def read(
    source_file: DataFile, target_file: DataFile, encoding: str, lengths: Lengths
) -> Iterator[tuple[str, str]]:
    """`lengths` are those of the pairs yielded so far. They show where unequal files part."""
    _check_kinds(source_file, target_file, encoding)
    rows = itertools.zip_longest(
        sentences_of(source_file, encoding), sentences_of(target_file, encoding)
    )
    has_surplus = False
    for source, target in rows:
        if source is not None and target is not None:
            yield source, target
        else:
            line = (source or target or "").strip()
            lengths[source is None].append(len(line))
            has_surplus |= bool(line)
    if has_surplus:  # Blank lines at the end of one file shift nothing.
        slip = find_slip(*lengths)
        raise UserError(
            f"{source_file} has {len(lengths[0])} lines but {target_file} has {len(lengths[1])}: "
            "give files with one line for each pair."
            + (f" They seem to be misaligned from about line {slip.line}." if slip else "")
        )


def _check_kinds(source_file: DataFile, target_file: DataFile, encoding: str) -> None:
    if is_bilingual(source_file) and is_bilingual(target_file):
        raise UserError(
            f"{source_file} and {target_file} each look like a table or a bilingual file, but a "
            "comma joins two files of plain sentences: repeat the option, once for each file."
        )
    if source_file.suffix == target_file.suffix == ".sgm":
        ours, theirs = document_ids(source_file, encoding), document_ids(target_file, encoding)
        if ours != theirs and sorted(ours) == sorted(theirs):
            raise UserError(
                f"{source_file} and {target_file} have their documents in different orders: "
                "sort the <doc> elements of both by docid."
            )
