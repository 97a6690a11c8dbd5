"""Our input pipeline and training step, set up as `train` sets them up."""

import math
from collections.abc import Iterator
from pathlib import Path

from worker import Job, serve

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.config.model import TransformerConfig
from t2t_keras.config.run import RunConfig
from t2t_keras.training.data.records import MixedRecords, Records


def updates(job: Job) -> Iterator[int]:
    import_tensorflow_quietly()
    from t2t_keras.training.architecture import is_frozen
    from t2t_keras.training.cluster import Cluster
    from t2t_keras.training.data.updates import Place, Updates, count_tokens
    from t2t_keras.training.step import TrainStep

    config = RunConfig.from_dict(job["config"])
    architecture = TransformerConfig.from_dict(job["architecture"])
    strategy = Cluster(config.hardware).strategy
    step = TrainStep(
        architecture,
        job["start_id"],
        config.training,
        config.hardware,
        strategy,
        lambda name: is_frozen(name, config.model),
    )
    records = MixedRecords([[Records(Path(job["records"]))]])
    stream = Updates(records, config.training).starting_at(Place())
    for number, (update, _) in enumerate(stream):
        assert math.isfinite(step(update, number).loss)
        yield count_tokens(update)


if __name__ == "__main__":
    serve(updates)
