"""From the patterns of --files to each file that is kept translated."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Source
from t2t_keras.formats.registry import format_of_file, read_document
from t2t_keras.formats.templates import TEMPLATES
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.sync.lock import Section
from t2t_keras.sync.patterns import LANG, Match, Pattern, relative
from t2t_keras.sync.spelling import language_spelled


class Job(NamedTuple):
    """One file in one language."""

    source: str  # With one pattern, what the target is made from if it is missing.
    target: str
    source_lang: str
    language: str
    has_one_pattern: bool = False

    @property
    def section(self) -> Section:
        return Section(self.target, self.language)

    @property
    def kind(self) -> str:
        """Its format."""
        is_own_source = self.has_one_pattern and os.path.exists(self.target)
        path = Path(self.target if is_own_source else self.source)
        if kind := format_of_file(DataFile(path)):
            return kind
        raise UserError(f"{path} is damaged or has no known format: fix the file or its --files.")

    def to_translate(self, path: str, data: bytes | None = None) -> Document:
        file = DataFile(Path(path), data=data)
        return read_document(self.kind, Source(file, "", self.source_lang, self.language))

    def read_source(self) -> Document:
        """Of a bilingual one only the messages count, whatever language it is for."""
        blanked = TEMPLATES.get(self.kind)
        data = blanked(Source(DataFile(Path(self.source)))) if blanked else None
        return self.to_translate(self.source, data)

    def translated(self, data: bytes) -> Document:
        """The target, where it is in one language."""
        file = DataFile(Path(self.target), data=data)
        return read_document(self.kind, Source(file, source_lang=self.language))

    def encoded(self, text: str, like: bytes) -> bytes:
        return Source(DataFile(Path(self.target), data=like)).encoded(text)


class Files:
    """One value of --files."""

    def __init__(self, value: str) -> None:
        self.value = value
        texts = [self._relative(text.strip()) for text in value.split(",")]
        if len(texts) > 2:
            raise self._fault("has over two patterns: give SOURCE,TARGET, and repeat the option")
        self.source, self.target = Pattern(texts[0]), Pattern(texts[-1])
        self.has_one_pattern = len(texts) == 1
        if not self.has_one_pattern and LANG not in self.target.text:
            raise self._fault(f"has no {LANG} in its target: put it where the language goes")
        if self.source.stars != self.target.stars:
            raise self._fault("has different wildcards on its sides: give both the same * and **")

    def jobs(self, source_lang: str, languages: Sequence[str]) -> Iterator[Job]:
        if self.has_one_pattern:
            sources = self._catalogues(source_lang)
        else:
            sources = self._sources(source_lang, languages)
        if not sources:
            raise self._fault("matches no file: check it, and run sync in the project's folder")
        for stars, source in sorted(sources.items()):
            for language in languages:
                target = self.target.path(stars, language)
                yield Job(source, target, source_lang, language, self.has_one_pattern)

    def _sources(self, source_lang: str, languages: Sequence[str]) -> dict[tuple[str, ...], str]:
        found = [each for each in self.source.matches() if self._is_in(each, source_lang)]
        if self.source.text.endswith("*"):  # It matches pictures too.
            found = [each for each in found if format_of_file(DataFile(Path(each.path)))]
        found_at = {each.stars: each.path for each in found}

        def is_translation(path: str) -> bool:
            """As guide.de.md is, which *.md matches too."""
            match = self.target.match(path)
            if not match or not (language := language_spelled(match.lang)):
                return False
            if language.tag in languages:
                return True
            return found_at.get(match.stars, path) != path and language.tag != source_lang

        return {each.stars: each.path for each in found if not is_translation(each.path)}

    def _is_in(self, match: Match, language: str) -> bool:
        return match.path == self.source.path(match.stars, language)

    def _catalogues(self, source_lang: str) -> dict[tuple[str, ...], str]:
        """For each set of catalogues its template, or else the source language's, or any."""
        found = self.target.matches()
        if LANG not in self.target.text:
            return {each.stars: each.path for each in found}
        found = [each for each in found if language_spelled(each.lang)]
        best = {each.stars: each.path for each in reversed(found)}
        best |= {each.stars: each.path for each in found if self._is_in(each, source_lang)}
        for pattern in self._template_patterns():
            templates = [each for each in pattern.matches() if not self._is_catalogue(each.path)]
            count = len(self.target.stars)
            stars = [each.stars[:count] for each in templates]
            # Of several in one folder, nothing says which is this catalogue's.
            best |= {
                x: each.path
                for x, each in zip(stars, templates, strict=True)
                if stars.count(x) == 1
            }
        return best

    def _is_catalogue(self, path: str) -> bool:
        match = self.target.match(path)
        return bool(match and language_spelled(match.lang))

    def _template_patterns(self) -> Iterator[Pattern]:
        """The likeliest last: messages.xlf for messages.de.xlf, and po/*.pot for po/de.po."""
        text = self.target.text
        folder = text[: text.rfind("/", 0, text.index(LANG)) + 1]
        stem, suffix = os.path.splitext(re.sub(r"[._-]?\{lang\}", "", os.path.basename(text)))
        if LANG in os.path.basename(text) and suffix and "*" not in stem:
            yield Pattern(folder + stem + suffix)
        for subfolder in ("templates/LC_MESSAGES/", "templates/", "") if text[-3:] == ".po" else ():
            pattern = Pattern(f"{folder}{subfolder}{stem if suffix else '*'}.pot")
            if pattern.stars[: len(self.target.stars)] == self.target.stars:
                yield pattern

    def _relative(self, text: str) -> str:
        if not text:
            raise self._fault("has an empty pattern: give SOURCE,TARGET")
        return relative(text)

    def _fault(self, cause_and_fix: str) -> UserError:
        return UserError(f"--files={self.value} {cause_and_fix}.")


def find_jobs(
    patterns: Sequence[Files], source_lang: str, languages: Sequence[str], inputs: Sequence[Path]
) -> list[Job]:
    """`inputs` are other files that no target may be."""
    found = [job for files in patterns for job in files.jobs(source_lang, languages)]
    jobs = list(dict.fromkeys(found))
    sources = [Path(job.source) for job in jobs if not job.has_one_pattern]
    protected = {_identity(path) for path in [*sources, *inputs]}
    project, owners = Path.cwd().resolve(), dict[object, Job]()
    for job in jobs:
        path = Path(job.target).resolve()
        if not path.is_relative_to(project) or ".git" in path.relative_to(project).parts:
            raise UserError(f"{job.target} is outside the project's files: fix its --files.")
        if not job.target.isprintable():
            raise UserError(f"{job.target!r} has a control character in its name: rename it.")
        if _identity(path) in protected:
            raise UserError(f"{job.target} is both a source and a target: fix its --files.")
        owner = owners.setdefault(_identity(path), job)
        is_multilingual = job.has_one_pattern and owner._replace(language=job.language) == job
        if owner is not job and not is_multilingual:
            raise UserError(
                f"{job.target} would be the {owner.language} of {owner.source} and the "
                f"{job.language} of {job.source}: fix --files."
            )
    return jobs


def _identity(path: Path) -> object:
    """By the file, as links give it several names."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino
