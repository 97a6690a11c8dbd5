"""The routes under /v1 on the CTranslate2 engine, against the SavedModel's answers."""

import pytest

from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.server.engine_servable import EngineServable
from t2t_keras.server.errors import ApiError
from t2t_keras.server.servable import Servable
from tests import tiny
from tests.export.served import serving, wait_until
from tests.pretrained.translators import make_t5

TEXTS = [b"Where is the station?", b"", b"I am tired. We went home."]
NO_TENSORFLOW = ["tensorflow", "keras"]


@pytest.fixture(scope="module")
def shipped():
    return tiny.load(tiny.SHIPPED)


def test_each_signature_has_the_saved_models_outputs(shipped):
    graph = Servable(tiny.SHIPPED / "1")
    engine = EngineServable(shipped.with_decoding(quantization="float32"))
    for name, described in engine.metadata.items():
        ours, theirs = graph.run(name, TEXTS), engine.run(name, TEXTS)
        kinds = {key: each["dtype"] for key, each in graph.metadata[name]["outputs"].items()}
        assert {key: each["dtype"] for key, each in described["outputs"].items()} == kinds
        assert {k: v.shape for k, v in theirs.items()} == {k: v.shape for k, v in ours.items()}
        for key in ours.keys() - {"weights", "translations", "scores", "score"}:
            assert theirs[key].tolist() == ours[key].tolist()
        assert len(engine.run(name, [])["truncated"]) == 0
    assert engine.run("greedy", [b"\xff" + b" " * 70_000])["truncated"].tolist() == [True]
    with pytest.raises(ApiError) as late:
        engine.run("greedy", TEXTS, seconds=1e-9)
    assert late.value.status == 504


def test_an_export_is_served_without_tensorflow_and_its_new_version_taken(shipped, tmp_path):
    export_ctranslate2(shipped, tmp_path / "fast", "int8")
    with serving(tmp_path / "fast", hidden=NO_TENSORFLOW) as server:
        answer = server.ask("/v1/models/fast:predict", {"instances": ["Good morning!"]}).json
        assert answer["predictions"][0]["translation"] == "Guten Morgen!"
        export_ctranslate2(shipped, tmp_path / "fast", "float32")
        wait_until(lambda: server.ask("/v1/models/fast/versions/2/metadata").status == 200)


def test_a_published_model_is_served_in_the_direction_asked(tmp_path):
    with serving(make_t5(tmp_path / "t5"), "--target_lang=fr", hidden=NO_TENSORFLOW) as server:
        assert server.ask("/model.json").json["title"] == "English to French"
        assert server.ask("/v1/models/t5:predict", {"inputs": ["The dog."]}).status == 200
