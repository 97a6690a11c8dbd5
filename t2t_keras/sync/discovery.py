"""The flagfile that a project's files suggest."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.config.sync import SyncConfig
from t2t_keras.formats.document import Source
from t2t_keras.formats.registry import format_of_file, format_to_translate, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.sync.patterns import LANG, files_under, ignored_by_git
from t2t_keras.sync.spelling import language_spelled
from t2t_keras.text.languages import Language

T5, T5_LANGUAGES = "hf://google-t5/t5-small", ("de", "fr", "ro")
_NAME = r"(?P<name>b\+[\w+]+|[a-z]{2,3}(?:[-_](?:r?[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*(?:@[a-z]+)?)"
# Where a path names its language: a folder, or the end of a file's name.
_PLACES = [
    re.compile(rf"(?:^|/)(?:values-)?{_NAME}(?:\.lproj)?(?=/)"),
    re.compile(rf"(?:^|[/._-]){_NAME}\.\w+$"),
]
# What the source has in place of a language, where it names none.
_UNNAMED = {
    f"values-{LANG}": "values",
    f"{LANG}.lproj": "Base.lproj",
    f"_{LANG}.": ".",
    f".{LANG}.": ".",
    f"-{LANG}.": ".",
}
# A source that no translation points to yet, and its patterns.
_LONE_SOURCES = {
    r"(.*\bvalues)(/(?:strings|plurals|arrays)\.xml)": (r"\1\2", rf"\1-{LANG}\2"),
    r"(.*)\bBase(\.lproj/.*)": (r"\1Base\2", rf"\1{LANG}\2"),
    r"(.*\bResources|.*\bmessages)(\.resx|\.xlf)": (r"\1\2", rf"\1.{LANG}\2"),
    r"(.*[mM]essages)(\.properties)": (r"\1\2", rf"\1_{LANG}\2"),
    r"(|.*?/)content/.*\.md": (r"\1content/**/*.md", rf"\1content/**/*.{LANG}.md"),  # Hugo's.
    r"(|.*?/)docs/.*(\.mdx?)": (r"\1docs/**/*\2", rf"\1docs/{LANG}/**/*\2"),
}


class _Set(NamedTuple):
    """A file in all its languages. A bilingual one may have no source."""

    source: str
    target: str


def suggested_flagfile(config: SyncConfig) -> str:
    kinds = ((path, format_of_file(DataFile(Path(path)))) for path in files_under(""))
    paths = [path for path, kind in kinds if kind not in ("", "lines", "docx")]
    paths = sorted(set(paths) - ignored_by_git(paths))
    languages: Counter[str] = Counter()
    sets = list(_sets(paths, Language.of(config.source_lang), languages))
    if not sets:
        raise UserError("No file to translate was found here: give --files=SOURCE,TARGET.")
    lines = [f"--source_lang={config.source_lang}"]
    wanted = config.languages or sorted(languages) or ["de"]
    lines.append(f"--target_lang={','.join(wanted)}")
    lines += [f"--model_dir={model}" for model in config.model_dir or _models(config, wanted)]
    lines += [f"--files={','.join(filter(None, each))}" for each in _with_wildcards(sets)]
    return "".join(f"{line}\n" for line in lines)


def _named_sets(paths: list[str]) -> dict[str, dict[str, Language]]:
    """The language of each path that names one, by the pattern that it fits."""
    named: dict[str, dict[str, Language]] = defaultdict(dict)
    for path in paths:
        for found in (found for place in _PLACES for found in place.finditer(path)):
            if language := language_spelled(found["name"]):
                start, end = found.span("name")
                named[path[:start] + LANG + path[end:]][path] = language
    return named


def _sets(paths: list[str], source_lang: Language, languages: Counter[str]) -> Iterator[_Set]:
    """`languages` is filled with those that the files are translated into."""
    known, unused, folders = set(paths), set(paths), set()
    for target, files in _named_sets(paths).items():
        sources = [path for path, language in files.items() if language.code == source_lang.code]
        sources.sort(key=lambda path: files[path] != source_lang)
        others = [path for path in files if path not in sources]
        sources += [target.replace(old, new) for old, new in _UNNAMED.items() if old in target]
        source = next((path for path in sources if path in known), "")
        kind = _kind_of(source or others[0])
        if source and kind or kind == "bilingual":
            languages.update(files[path].tag for path in others)
            unused -= {source, *files}
            folders.add(os.path.dirname(target.partition(LANG)[0]))
            # A project's own tools keep the messages of its catalogues current.
            is_own_source = kind == "bilingual" and (not source or source in files)
            yield _Set("" if is_own_source else source, target)
    for path in sorted(unused):
        if path.endswith(".xcstrings"):
            yield _Set("", path)
        elif path.endswith(".pot") and os.path.dirname(path) not in folders:
            yield _Set(path, re.sub("[^/]*$", f"{LANG}.po", path, count=1))
        for pattern, (source, target) in _LONE_SOURCES.items():
            if (found := re.fullmatch(pattern, path)) and ("*" in source or _kind_of(path)):
                yield _Set(found.expand(source), found.expand(target))
                break


def _kind_of(path: str) -> str:
    """Empty for a file with nothing to translate."""
    try:
        kind = format_to_translate(Path(path), "")
        document = read_document(kind, Source(DataFile(Path(path))))
    except UserError:
        return ""
    if not document.units:
        return ""
    return "bilingual" if document.is_bilingual else "monolingual"


def _with_wildcards(sets: list[_Set]) -> Iterator[_Set]:
    """Files of one kind under a language's folder share a line."""
    groups: dict[_Set, list[_Set]] = defaultdict(list)
    for each in dict.fromkeys(sets):
        found = re.fullmatch(r"(.*\{lang\}[^/]*/)([^*]*)(\.\w+)", each.target)
        if not found or "/values" in f"/{found[1]}":  # Android has colours and sizes there too.
            groups[each].append(each)
            continue
        tail, wildcard = found[2] + found[3], f"**/*{found[3]}"
        source = each.source and each.source.removesuffix(tail) + wildcard
        groups[_Set(source, found[1] + wildcard)].append(each)
    for group, members in groups.items():
        is_site = group.target.endswith((".md", ".mdx"))  # It will get more pages.
        yield group if is_site or len(members) > 1 else members[0]


def _models(config: SyncConfig, languages: list[str]) -> list[str]:
    source = Language.of(config.source_lang).code
    codes = [Language.of_locale(language).code for language in languages]
    models = (
        T5
        if source == "en" and code in T5_LANGUAGES
        else f"hf://Helsinki-NLP/opus-mt-{source}-{code}"
        for code in codes
    )
    return list(dict.fromkeys(models))
