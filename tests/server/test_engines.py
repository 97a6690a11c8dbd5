"""The routes under /v1 on an engine, against the SavedModel's own answers."""

import numpy as np
import pytest
import tensorflow as tf

from t2t_keras import Translator
from t2t_keras.config.server import ServerConfig
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.server.errors import ApiError
from t2t_keras.server.graph import GraphSignatures
from t2t_keras.server.model import ServedModel
from t2t_keras.server.scheduler import Scheduler
from tests import tiny
from tests.export.served import serving, wait_until
from tests.pretrained.translators import make_t5

TEXTS = [
    b"Where is the station?",
    b"",
    b"I am tired. We went home.",
    b"- The file %s was not found.\n\n1234\nSee https://example.com/a_b?x=1 now.",
    "Tom lives in Łódź 😀".encode(),
]
NO_TENSORFLOW = ["tensorflow", "keras"]


@pytest.fixture(scope="module")
def shipped():
    return tiny.load(tiny.SHIPPED)


@pytest.fixture(scope="module")
def graph():
    return GraphSignatures(tiny.SHIPPED / "1")


def served(path, **settings):
    config = ServerConfig(**settings)
    return ServedModel(path, 1, config, Scheduler(config))


@pytest.mark.parametrize("name", ["tensorflow", "ctranslate2"])
def test_each_signature_has_the_saved_models_outputs(graph, name):
    engine = served(tiny.SHIPPED / "1", engine=name, quantization="float32").signatures
    for signature, described in engine.metadata.items():
        ours, theirs = graph.run(signature, TEXTS), engine.run(signature, TEXTS)
        kinds = {key: each["dtype"] for key, each in graph.metadata[signature]["outputs"].items()}
        assert {key: each["dtype"] for key, each in described["outputs"].items()} == kinds
        assert {k: v.shape for k, v in theirs.items()} == {k: v.shape for k, v in ours.items()}
        for key in ours.keys() - {"weights", "translations", "scores", "score"}:
            assert theirs[key].tolist() == ours[key].tolist()
        for key in ours.keys() & {"weights", "scores", "score"} if name == "tensorflow" else ():
            np.testing.assert_allclose(theirs[key], ours[key], atol=1e-4)
        assert len(engine.run(signature, [])["truncated"]) == 0
    assert engine.run("greedy", [b"\xff" + b" " * 70_000])["truncated"].tolist() == [True]


def test_all_directions_share_one_copy_of_the_weights(tmp_path):
    model = served(make_t5(tmp_path / "t5"), engine="tensorflow")
    engines = [each.engine.engine for each in model.translators.values()]
    assert len(engines) > 1 and len({id(each.models[0]) for each in engines}) == 1
    assert {"en-fr", "en-fr_attention"} <= model.signatures.metadata.keys()


@pytest.mark.parametrize(
    ("kind", "status"),
    [("InvalidArgument", 400), ("NotFound", 404), ("DeadlineExceeded", 504), ("Internal", 500)],
)
def test_an_error_of_a_graph_keeps_its_message_and_sets_the_status(
    graph, monkeypatch, kind, status
):
    def fail(*arguments, **options):
        raise getattr(tf.errors, f"{kind}Error")(None, None, "The cause.")

    monkeypatch.setattr(graph.session, "run", fail)
    with pytest.raises(ApiError, match="^The cause.$") as caught:
        graph.run("greedy", [b"a"])
    assert caught.value.status == status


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


def test_the_shipped_saved_model_keeps_what_translate_keeps(graph):
    texts = [text.decode() for text in TEXTS]
    exported = [text.decode() for text in graph.run("serving_default", TEXTS)["translation"]]
    assert exported == Translator.load(tiny.SHIPPED, quantization="float32").translate(texts)
    for kept in ("- ", " %s ", ".\n\n1234\n", " https://example.com/a_b?x=1", " Łódź 😀"):
        assert kept in " ".join(exported)
