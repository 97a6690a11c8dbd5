"""Which of a data set's languages to translate from, and which into."""

from collections.abc import Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig


def choose_direction(config: DataConfig, languages: Sequence[str]) -> tuple[str, str]:
    """The source and target language. One that is left out is the first that is still free."""
    source, target = config.source_lang, config.target_lang
    for flag, language in (("source_lang", source), ("target_lang", target)):
        if language and language not in languages:
            raise UserError(
                f"--dataset={config.dataset} has no --{flag}={language}: "
                f"give one of {', '.join(languages)}."
            )
    if source and source == target:
        raise UserError(
            f"--source_lang and --target_lang are both {source}: "
            f"give two of {', '.join(languages)}."
        )
    free = (language for language in languages if language not in (source, target))
    return source or next(free), target or next(free)
