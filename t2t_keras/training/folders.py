"""The folders that a run writes to, settled and checked before any long work."""

import dataclasses
from pathlib import Path

from t2t_keras.base.files import cache_root, refuse_url
from t2t_keras.config.run import RunConfig, default_model_dir
from t2t_keras.storage.copies import own_export_dir
from t2t_keras.storage.exports import check_export_dir


def with_places(config: RunConfig) -> RunConfig:
    """With the defaults of `model_dir` and `export_dir` filled in."""
    refuse_urls(config.model_dir, config.export_dir)
    cache_root(config.data.cache_dir)  # It refuses a URL too.
    model_dir = Path(config.model_dir or default_model_dir()).expanduser()
    export_dir = Path(config.export_dir or own_export_dir(model_dir)).expanduser()
    check_export_dir(export_dir)
    return dataclasses.replace(config, model_dir=str(model_dir), export_dir=str(export_dir))


def refuse_urls(model_dir: str, export_dir: str) -> None:
    for flag, value in (("model_dir", model_dir), ("export_dir", export_dir)):
        refuse_url(flag, value, "give a folder on this machine, and --save_to=URL for a copy there")
