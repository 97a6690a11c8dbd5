"""Which files of a project are kept translated, and how."""

from dataclasses import dataclass

from t2t_keras.base.errors import UserError
from t2t_keras.config.options import Options, option


@dataclass(frozen=True, kw_only=True)
class SyncConfig(Options):
    """Syncing"""

    files: tuple[str, ...] = option(
        (), "SOURCE,TARGET patterns with {lang}, * and **, or one for bilingual files. Repeatable."
    )
    source_lang: str = option("en", "Language of the sources.")
    target_lang: tuple[str, ...] = option((), "Languages to keep up to date, such as de,fr,pt-BR.")
    model_dir: tuple[str, ...] = option(
        (), "A model. Each language takes the one with its direction. Repeatable."
    )
    glossary: tuple[str, ...] = option(
        (), "Terms to use: TBX, or any bilingual file. Its name may hold {lang}. Repeatable."
    )
    memory: tuple[str, ...] = option(
        (), "Earlier translations from elsewhere. Its name may hold {lang}. Repeatable."
    )
    lock_file: str = option("t2t-keras.lock", "The record of what the machine wrote. Commit it.")
    check: bool = option(False, "Write nothing. List what is missing or out of date, and exit 1.")
    refresh: bool = option(False, "Translate again all that the machine wrote.")
    approve: bool = option(False, "Take the translations as a person's, and clear their marks.")
    review: str = option(
        "", "Write all machine text, least sure first, to this .html or .csv file."
    )
    overwrite: bool = option(False, "Replace a CSV file that exists at --review.")

    def __post_init__(self) -> None:
        super().__post_init__()
        modes = [f"--{name}" for name in ("check", "refresh", "approve") if getattr(self, name)]
        if len(modes) > 1:
            raise UserError(f"{' and '.join(modes)} do not go together: give one at a time.")

    @property
    def languages(self) -> list[str]:
        names = (name.strip() for listed in self.target_lang for name in listed.split(","))
        return list(dict.fromkeys(filter(None, names)))
