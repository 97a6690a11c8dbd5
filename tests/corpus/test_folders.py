"""Folders as data, and catalogues in several languages."""

import shutil
import zipfile
from collections import Counter

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.texts import prepare_texts
from tests.corpus.saving import PAIRS, WRITERS, as_tsv, read, refusal, save


def catalogue(language, target):
    return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "Yes"\nmsgstr "{target}"\n'


def catalogues(folder, *languages):
    """Each translates "Yes" as the name of its language."""
    for number, language in enumerate(languages):
        save(folder / f"{number}.po", catalogue(language, language))
    return folder


def targets(data, dropped=None, **flags):
    return [pair.target for pair in read(data, dropped, **flags)]


@pytest.fixture
def locale(tmp_path):
    """As Django leaves one: with blank `Language` fields, and much that is not a catalogue."""
    folder = tmp_path / "locale"
    for language, target in {"de": "Ja", "en": "", "en_GB": "Aye", "fr": "Oui"}.items():
        save(folder / language / "LC_MESSAGES" / "django.po", catalogue("", target))
        save(folder / language / "LC_MESSAGES" / "django.mo", b"\xde\x12\x04\x95\0\0\0\0")
    others = ["LICENSE", "LINGUAS", "POTFILES.in", "a.pot", "de/formats.py", "de.po~", ".git/HEAD"]
    for name in others:
        save(folder / name, "not\tdata\n")
    return folder


def test_a_folder_gives_each_data_file_under_it_in_order(tmp_path):
    save(tmp_path / "b" / "deep" / "a.tmx", WRITERS["a.tmx"](PAIRS[1:2]))
    save(tmp_path / "a.tsv", as_tsv(PAIRS[:1]))
    save(tmp_path / "license.po", WRITERS["a.po"](PAIRS[2:]))
    save(tmp_path / "README.txt", "not\tdata\n")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert read(tmp_path) == PAIRS
    assert read(tmp_path / "b" / "d*") == PAIRS[1:2]


def test_two_folders_are_aligned_file_for_file(tmp_path):
    for name in ("en/1", "en/2", "de/2", "de/1"):
        save(tmp_path / name, name)
    assert read(f"{tmp_path}/en,{tmp_path}/de") == [("en/1", "de/1"), ("en/2", "de/2")]


def test_a_folder_with_nothing_to_read_says_why(tmp_path):
    assert "holds no data file" in refusal(tmp_path)
    save(tmp_path / "de.mo", b"\xde\x12\x04\x95\0\0\0\0")
    assert "de.mo is a compiled catalogue" in refusal(tmp_path)


def test_a_locale_folder_or_its_zip_gives_the_wanted_language(locale):
    for data in (locale, shutil.make_archive(locale, "zip", locale)):
        dropped = Counter()
        assert read(data, dropped, source_lang="en", target_lang="de") == [("Yes", "Ja")]
        assert dropped["catalogues in other languages"] == 2
    assert read(locale, source_lang="de", target_lang="en") == [("Ja", "Yes")]


@pytest.mark.parametrize(
    "flags, cause",
    [
        ({}, "translate into de, en_GB, fr: choose one with --target_lang"),
        ({"source_lang": "en"}, "translate into de, en_GB, fr: choose one with --target_lang"),
        ({"source_lang": "en", "target_lang": "es"}, "into es, only into de, en_GB, fr"),
        ({"source_lang": "fr", "target_lang": "de"}, "catalogues for both fr and de"),
    ],
)
def test_a_choice_that_no_catalogue_fits_lists_the_languages(locale, flags, cause):
    assert cause in refusal(locale, **flags)


def test_a_broken_catalogue_matters_only_if_its_language_is_wanted(locale):
    save(locale / "fr" / "LC_MESSAGES" / "django.po", 'msgid "cut')
    assert targets(locale, target_lang="de") == ["Ja"]
    assert "line 1 is not valid" in refusal(locale, target_lang="fr")


@pytest.mark.parametrize(
    "languages, wanted, chosen",
    [
        (["de", "de_DE", "de_AT", "fr"], "German", ["de", "de_DE", "de_AT"]),
        (["de", "de_DE"], "", ["de", "de_DE"]),
        (["pt", "pt_BR", "pt_PT"], "pt-BR", ["pt_BR"]),
        (["pt", "fr"], "pt-BR", ["pt"]),
        (["zh_Hans", "zh_Hant", "zh_CN", "zh_TW"], "zh", ["zh_Hans", "zh_CN"]),
        (["sr", "sr@latin"], "sr", ["sr"]),
        (["sr", "sr@latin"], "sr-Latn", ["sr@latin"]),
    ],
)
def test_regions_go_together_and_scripts_do_not(tmp_path, languages, wanted, chosen):
    assert targets(catalogues(tmp_path, *languages), target_lang=wanted) == chosen


def test_two_scripts_need_a_choice(tmp_path):
    assert "into zh_CN, zh_TW: choose" in refusal(catalogues(tmp_path, "zh_CN", "zh_TW"))


def test_a_name_gives_the_language_only_beside_another_language(tmp_path, caplog):
    for name in ("my.po", "ours.po"):
        save(tmp_path / name, catalogue("", name))
    assert targets(tmp_path, target_lang="de") == ["my.po", "ours.po"]
    save(tmp_path / "app.de.po", catalogue("", "Ja"))
    assert read(tmp_path, source_lang="de", target_lang="en") == [("Ja", "Yes")]
    assert f"name no language, such as {tmp_path}/ours.po" in caplog.text


def test_xliff_files_are_chosen_alike(tmp_path):
    for language in ("de", "fr"):
        text = WRITERS["one.xlf"]([("Yes", language)]).replace("de-DE", language)
        save(tmp_path / f"{language}.xlf", text)
    assert "into de, fr: choose" in refusal(tmp_path)
    assert targets(tmp_path, target_lang="fr") == ["fr"]


def test_a_lone_catalogue_of_another_language_is_not_turned_round(tmp_path):
    path = save(tmp_path / "a.po", catalogue("fr", "Oui"))
    assert "into fr, not any language into de" in refusal(path, target_lang="de")
    assert read(path, target_lang="en") == [("Oui", "Yes")]


def test_the_dev_set_is_in_the_language_of_the_training_catalogues(locale, tmp_path):
    def prepare(dev):
        splits = {"train_data": locale / "de", "dev_data": dev, "test_data": locale}
        return prepare_texts(DataConfig(**{key: str(x) for key, x in splits.items()}), 1)

    texts = prepare(locale)
    assert (texts.name, texts.languages, texts.dev) == ("de", ("", "de"), [("Yes", "Ja")])
    with pytest.raises(UserError, match="into fr, not any language into de"):
        prepare(locale / "fr")


def test_the_list_of_a_zip_is_not_read_again_for_each_member(tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "a", "zip", catalogues(tmp_path / "in", *["de"] * 50))
    opened, open_zip = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda path: opened.append(path) or open_zip(path))
    assert len(read(archive)) == 50
    assert len(opened) == 1


def test_real_catalogues_are_read_as_a_folder(real_data):
    folder = real_data / "localisation"
    assert read(folder / "train") == read(sorted((folder / "train").rglob("*.po")))
    assert "into ar, ja, pl, tr: choose" in refusal(folder / "other" / "*.po")
    assert read(folder, target_lang="ja") == read(folder / "other" / "django.ja.po")
