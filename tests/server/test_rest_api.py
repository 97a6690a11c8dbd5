"""`serve` answers as TF Serving 2.20 does. The messages are those in that server's source."""

import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.export.served import save_toy, serving, wait_until

M = "/v1/models/toy"
PREDICT = f"{M}:predict"
ROWS = {"predictions": [{"x": "A", "y": 0.1}, {"x": "Bü", "y": 0.3}]}
COLUMNS = {"outputs": {"x": ["A", "Bü"], "y": [0.1, 0.3]}}
IN_ROW = "of 'instances' list. Error: INVALID_ARGUMENT: "


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    base = tmp_path_factory.mktemp("models") / "toy"
    save_toy(base / "3")
    return base


@pytest.fixture(scope="module")
def server(base):
    limits = ["--max_body_bytes=100000", "--max_batch_size=5", "--timeout_seconds=3"]
    with serving(base, *limits) as server:
        yield server


def test_it_listens_on_loopback(server):
    assert server.address[0] == "127.0.0.1"


@pytest.mark.parametrize("path", [M, f"{M}/versions/3", f"{M}/labels/any", "/v1/models/t%6Fy"])
def test_status(server, path):
    answer = server.ask(path)
    assert answer.content_type == "application/json"
    ok = {"error_code": "OK", "error_message": ""}
    assert answer.json == {
        "model_version_status": [{"version": "3", "state": "AVAILABLE", "status": ok}]
    }


@pytest.mark.parametrize("path", [M, f"{M}/versions/3"])
def test_metadata(server, path):
    answer = server.ask(f"{path}/metadata").json
    assert answer["model_spec"] == {"name": "toy", "signature_name": "", "version": "3"}
    signatures = answer["metadata"]["signature_def"]["signature_def"]
    assert "__saved_model_init_op" in signatures
    assert signatures["one"].pop("outputs").keys() == {"x"}
    shape = {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}
    assert signatures["one"] == {
        "inputs": {"text": {"dtype": "DT_STRING", "tensor_shape": shape, "name": "one_text:0"}},
        "method_name": "tensorflow/serving/predict",
        "defaults": {},
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"instances": ["a", "bü"]}, ROWS),
        ({"instances": [{"text": "a"}, {"text": "bü"}]}, ROWS),
        ({"instances": ["a", {"b64": "YsO8"}], "signature_name": "", "other": 1}, ROWS),
        ({"instances": [{"text": {"b64": "YQ=="}}, {"text": "bü"}]}, ROWS),
        ('{"instances": ["a", "bü"]} and more'.encode(), ROWS),
        ('\ufeff\r\n{"instances": ["a", "bü"]}'.encode(), ROWS),
        ({"inputs": ["a", "bü"]}, COLUMNS),
        ({"inputs": {"text": ["a", "bü"], "extra": 1}}, COLUMNS),
        ({"inputs": [["a"], ["bü"]]}, COLUMNS),
        ({"inputs": []}, {"outputs": {"x": [], "y": []}}),
        ({"signature_name": "one", "instances": ["a", "b"]}, {"predictions": ["A", "B"]}),
        ({"signature_name": "one", "inputs": ["a", "b"]}, {"outputs": ["A", "B"]}),
        ({"signature_name": "one", "inputs": "a"}, {"outputs": ["A"]}),
        ({"signature_name": "one", "inputs": {"b64": "YQ=="}}, {"outputs": ["A"]}),
        ({"signature_name": "scalar", "inputs": ["a", "b"]}, {"outputs": 2}),
        ({"signature_name": "uneven", "inputs": ["a"]}, {"outputs": {"x": ["a"], "y": ["a", "a"]}}),
        (b'{"signature_name": "raw", "inputs": ["\xff\\u0000"]}', {"outputs": [{"b64": "/wA="}]}),
    ],
)
def test_each_form_of_request(server, body, expected):
    for path in (PREDICT, f"{M}/versions/3:predict"):
        answer = server.ask(path, body, headers={"Content-Type": "text/plain"})
        assert (answer.status, answer.json) == (200, expected)


def test_floats_look_like_floats_or_are_bare_words(server):
    assert (
        b"[[NaN, -Infinity]]" in server.ask(PREDICT, {"signature_name": "odd", "inputs": "a"}).body
    )
    assert b"[1.0]" in server.ask(PREDICT, {"inputs": ["0123456789"]}).body


@pytest.mark.parametrize("path", ["/v2/models/toy", "/models", "/v1", "/page.css/"])
def test_a_path_outside_the_api_gets_a_page(server, path):
    answer = server.ask(path)
    assert (answer.status, answer.content_type.partition(";")[0]) == (404, "text/html")


@pytest.mark.parametrize(
    "line",
    [
        "GET /v1/other",
        f"GET {PREDICT}",
        f"POST {M}",
        f"PUT {PREDICT}",
        f"DELETE {M}",
        f"GET {M}/",
        f"POST {PREDICT}/",
        f"POST {PREDICT}?a=1",
        f"GET {M}/metadata?a=1",
        f"GET {M}/versions/one",
        f"GET {M}/versions/3/labels/a",
    ],
)
def test_an_unknown_route_or_method_is_malformed(server, line):
    method, path = line.split()
    answer = server.ask(path, method=method)
    assert (answer.status, answer.json) == (400, {"error": f"Malformed request: {line}"})


GOOD = {"instances": ["a"]}


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/models", None, 400, "Missing model name in request."),
        ("/v1/models/x:predict", GOOD, 404, "Servable not found for request: Latest(x)"),
        ("/v1/models/x/metadata", None, 404, "Servable not found for request: Latest(x)"),
        (f"{M}/versions/7:predict", GOOD, 404, "Servable not found for request: Specific(toy, 7)"),
        (f"{M}/versions/7/metadata", None, 404, "Servable not found for request: Specific(toy, 7)"),
        ("/v1/models/x", None, 404, "Could not find any versions of model x"),
        (f"{M}/versions/7", None, 404, "Could not find version 7 of model toy"),
        (f"{M}/labels/a%20b:predict", GOOD, 400, "Unrecognized servable version label: a b"),
        (f"{M}/labels/a/metadata", None, 400, "Unrecognized servable version label: a"),
        (f"{M}:classify", GOOD, 400, "use :predict"),
        # The order in which faults are found.
        ("/v1/models/x:predict", "{", 400, "JSON Parse error"),
        ("/v1/models/x:predict", {"signature_name": 1}, 400, "'signature_name' key"),
        ("/v1/models/x:predict", {"signature_name": "z"}, 404, "Servable not found"),
        (PREDICT, {"signature_name": "z", "instances": 1}, 400, "not found in signature def"),
    ],
)
def test_errors_of_the_model_and_its_version(server, path, body, status, message):
    answer = server.ask(path, body)
    assert (answer.status, answer.content_type) == (status, "application/json")
    assert message in answer.json["error"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "JSON Parse error: The document is empty"),
        ('{"instances": x}', "JSON Parse error: Expecting value at offset: 14"),
        ("[" * 50_000, "JSON Parse error"),
        ("[1]", "JSON Value: [1] Is not object"),
        (
            {"signature_name": 1},
            'JSON Value: {"signature_name": 1} not formatted correctly. '
            "'signature_name' key must be a string value.",
        ),
        ({"signature_name": "X"} | GOOD, 'Serving signature name: "X" not found in signature def'),
        ({}, "Missing 'inputs' or 'instances' key"),
        (
            {"inputs": ["a" * 999]} | GOOD,
            "Not formatted correctly expecting only one of 'inputs' or 'instances' keys to exist ",
        ),
        ({"instances": "a"}, "} Expecting 'instances' to be an list/array"),
        ({"instances": []}, "} No values in 'instances' array"),
        (
            {"instances": ["a", 1]},
            f"Failed to process element: 1 {IN_ROW}JSON Value: 1 Type: Number is not of expected "
            "type: string",
        ),
        (
            {"instances": [{"text": None}]},
            f"element: 0 key: text {IN_ROW}JSON Value: null Type: Null",
        ),
        ({"inputs": [True]}, "JSON Value: true Type: True is not of expected type: string"),
        ({"instances": [{"b64": "!"}]}, f"{IN_ROW}Unable to base64 decode"),
        ({"inputs": ["\ud800"]}, "surrogate"),
        (
            {"instances": [{"text": "a", "z": "b"}]},
            f"key: z {IN_ROW}JSON object: does not have named input: z",
        ),
        ({"inputs": {"z": ["a"]}}, "Missing named input: text in 'inputs' object."),
        (
            {"instances": [{"text": "a"}, "b"]},
            "Expecting object but got list at item 1 of input list",
        ),
        (
            {"instances": ["a", {"text": "b"}]},
            "Expecting value/list but got object at item 1 of input list",
        ),
        ({"inputs": [["a"], ["b", "c"]]}, "Encountered list at unexpected size: 2"),
        ({"inputs": ["a", ["b"]]}, "Encountered list at unexpected level"),
        ({"signature_name": "scalar"} | GOOD, "Tensor name: x has no shape information "),
        (
            {"signature_name": "uneven"} | GOOD,
            "Tensor name: y has inconsistent batch size: 2 expecting: 1",
        ),
        ({"signature_name": "picky", "inputs": ["bad"]}, "No bad text."),
        ({"inputs": ["a"] * 6}, "raise --max_batch_size"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_of_the_body(server, body, message):
    answer = server.ask(PREDICT, body)
    assert (answer.status, list(answer.json)) == (400, ["error"])
    assert message in answer.json["error"]
    assert len(answer.body) < 1000


def test_a_large_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(server.address, timeout=20) as connection:
        connection.sendall(f"POST {PREDICT} HTTP/1.1\nHost: a\nContent-Length: 100001\n\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_large_body_of_unknown_length_is_refused(server):
    answer = server.ask(PREDICT, iter([b" " * 60_000] * 2))
    assert answer.status == 413
    assert "--max_body_bytes" in answer.json["error"]


def test_a_run_that_takes_too_long_is_a_504(server):
    assert server.ask(PREDICT, {"signature_name": "endless", "inputs": ["endless"]}).status == 504
    assert server.ask(PREDICT, GOOD).status == 200


def test_a_port_in_use_or_a_folder_without_a_model_gets_one_line(server, base, cli, tmp_path):
    status, _, err = cli("serve", f"--model_dir={base}", f"--port={server.address[1]}")
    assert (status, err.count("\n")) == (2, 1)
    assert "give another --port" in err
    (tmp_path / "saved_model.pb").write_text("cut")
    status, _, err = cli("serve", f"--model_dir={tmp_path}", "--port=0")
    assert (status, err.count("\n")) == (2, 1)
    assert "does not load" in err


@pytest.mark.slow
def test_versions_come_and_go_without_a_dropped_request(base, tmp_path):
    live, answers, stop = tmp_path / "toy", [], threading.Event()
    shutil.copytree(base, live)
    save_toy(tmp_path / "next", suffix="!")

    def ask_on():
        while not stop.wait(0.005):
            answers.append(server.ask(PREDICT, {"signature_name": "one", "inputs": "a"}).json)

    def states():
        return {
            each["version"]: each["state"] for each in server.ask(M).json["model_version_status"]
        }

    with serving(live) as server, ThreadPoolExecutor() as pool:
        clients = [pool.submit(ask_on) for _ in range(3)]
        try:
            # A copy that is under way fails to load, and is tried again once it is whole.
            (live / "4").mkdir()
            (live / "4" / "saved_model.pb").write_text("cut")
            wait_until(lambda: states() == {"3": "AVAILABLE", "4": "END"})
            shutil.copytree(tmp_path / "next", live / "4", dirs_exist_ok=True)
            wait_until(lambda: states() == {"3": "END", "4": "AVAILABLE"})
            wait_until(lambda: answers[-1] == {"outputs": ["A!"]})
            assert server.ask(f"{M}/versions/3:predict", GOOD).status == 404
            (live / "4").rename(live / "withdrawn")
            wait_until(lambda: states() == {"3": "AVAILABLE", "4": "END"})
            wait_until(lambda: answers[-1] == {"outputs": ["A"]})
        finally:
            stop.set()
        for client in clients:
            client.result()
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 130
        assert "Traceback" not in server.process.stderr.read()
    assert {answer["outputs"][0] for answer in answers} == {"A", "A!"}
