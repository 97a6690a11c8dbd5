import pytest

from t2t_keras import UserError
from t2t_keras.pretrained.loading import open_model
from t2t_keras.pretrained.source import Source
from tests.corpus.loopback import dead_end
from tests.pretrained.translators import make_t5


def test_a_model_is_converted_once_and_then_needs_no_network(hub, t5):
    commit = hub.publish("some/t5", t5)
    first = open_model("hf://some/t5")
    assert first.info.history.published == f"hf://some/t5@{commit}"
    assert first.info.history.licence == "apache-2.0"
    hub.asked.clear()
    assert open_model("hf://some/t5").info == first.info
    assert not hub.asked


def test_a_revision_picks_its_own_weights(hub, t5, tmp_path):
    old = hub.publish("some/t5", t5, "v1")
    hub.publish("some/t5", make_t5(tmp_path / "later", later=True))
    names = ["hf://some/t5", "hf://some/t5@v1", f"hf://some/t5@{old}"]
    assert [open_model(name).info.architecture.tie_output for name in names] == [False, True, True]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("some/other", "check the name, and set HF_TOKEN"),
        ("not a/name", "check the name"),
        ("", "check the name"),
        ("some/gated", "is gated: accept its terms at"),
        ("some/t5@v9", "has no revision v9"),
        ("some/bert", "is a bert model: give a T5 or a Marian one"),
    ],
)
def test_a_model_that_cannot_be_had_gets_one_line(cli, hub, t5, bert, name, message):
    hub.publish("some/t5", t5)
    hub.publish("some/bert", bert)
    status, out, err = cli("export", f"--model_dir=hf://{name}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not any("safetensors" in path for path in hub.asked)


@pytest.mark.parametrize("kind", ["refused", "silent", "unknown"])
def test_without_a_network_only_what_was_downloaded_opens(hub, bert, monkeypatch, kind):
    hub.publish("some/bert", bert)
    names = Source("encoder_from", "some/bert").tensors().keys()
    monkeypatch.setattr("t2t_keras.base.network.ANSWER_SECONDS", 0.2)
    with dead_end(kind) as url:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        assert Source("encoder_from", "some/bert").tensors().keys() == names
        with pytest.raises(UserError, match="check the network, or give a folder"):
            open_model("hf://some/t5")


@pytest.mark.parametrize(
    ("author", "pickle", "is_taken"),
    [
        ("SFconvertbot", b"same", True),
        ("SFconvertbot", b"older", False),
        ("anyone", b"same", False),
    ],
)
def test_only_the_hubs_own_conversion_stands_in_for_a_pickle(
    hub, marian, copy, author, pickle, is_taken
):
    folder = copy(marian)
    (folder / "pytorch_model.bin").write_bytes(pickle)
    hub.publish("some/marian", folder, "refs/pr/3", author)
    (folder / "pytorch_model.bin").write_bytes(b"same")
    (folder / "model.safetensors").unlink()
    hub.publish("some/marian", folder)
    if is_taken:
        assert open_model("hf://some/marian").info.directions == {"en>de": ""}
    else:
        with pytest.raises(UserError, match="not safe to open.*some/marian converted`"):
            open_model("hf://some/marian")
    assert not any("pytorch_model" in path for path in hub.asked)
