"""Which files of a project are kept translated, and how."""

from dataclasses import dataclass

from t2t_keras.base.errors import UserError
from t2t_keras.config.options import Options, option


@dataclass(frozen=True, kw_only=True)
class SyncConfig(Options):
    """Syncing"""

    files: tuple[str, ...] = option(
        (),
        "Source and target, as in en.json,{lang}.json, with * and ** as wildcards. A bilingual "
        "file needs only one pattern. Repeatable.",
    )
    source_lang: str = option("en", "Language of the source files.")
    target_lang: tuple[str, ...] = option((), "Languages to keep up to date, such as de,fr,pt-BR.")
    model_dir: tuple[str, ...] = option(
        (), "A model. Repeat it, and each language uses the model that translates into it."
    )
    glossary: tuple[str, ...] = option(
        (), "Required terms, in TBX or any bilingual file. The path may hold {lang}. Repeatable."
    )
    memory: tuple[str, ...] = option(
        (), "A translation memory from outside the project. The path may hold {lang}. Repeatable."
    )
    lock_file: str = option(
        "t2t-keras.lock", "The file that records which translations the machine wrote. Commit it."
    )
    check: bool = option(
        False, "Write nothing. List what is missing or out of date, and exit with 1 if anything is."
    )
    refresh: bool = option(False, "Redo every machine translation. People's translations stay.")
    approve: bool = option(
        False,
        "Accept all translations of --files in --target_lang as reviewed by a person, and clear "
        "marks such as fuzzy.",
    )
    review: str = option(
        "", "List the machine translations, least confident first, in this .html or .csv file."
    )
    overwrite: bool = option(False, "Let --review replace an existing CSV file.")

    def __post_init__(self) -> None:
        super().__post_init__()
        modes = [f"--{name}" for name in ("check", "refresh", "approve") if getattr(self, name)]
        if len(modes) > 1:
            raise UserError(f"{' and '.join(modes)} cannot be combined: give one at a time.")

    @property
    def languages(self) -> list[str]:
        names = (name.strip() for listed in self.target_lang for name in listed.split(","))
        return list(dict.fromkeys(filter(None, names)))
