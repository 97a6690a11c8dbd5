"""Documents that fail, wait, lose their client or meet a full disk."""

import asyncio
import contextlib
import errno
import io
import socket
import threading

import psutil
import pytest
import requests

from t2t_keras.cli.console import log_to_stderr
from t2t_keras.config.server import ServerConfig
from t2t_keras.formats.document import Source
from t2t_keras.formats.registry import FORMATS, SUFFIXES
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.server import uploads
from t2t_keras.server.errors import ApiError, TimedOutError, as_api_error
from t2t_keras.server.scheduler import Scheduler
from tests.export.served import serving, wait_until
from tests.formats import samples

GERMAN = {"source": "en", "target": "de", "target_lang": "DE"}


@pytest.fixture
def kept():
    with contextlib.closing(uploads.Uploads(minutes=0)) as kept:
        yield kept


@pytest.fixture(scope="module")
def server(fast_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    flags = f"--glossary_dir={folder}/glossaries", f"--correction_dir={folder}/corrections"
    with serving(fast_models[0], *flags, hidden=["tensorflow", "keras"]) as server:
        yield server


def post(server, path, data=GERMAN, file=None):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(server.url + path, data, files=file and {"file": file}, timeout=100)


def test_failed_documents_block_no_upload_and_only_their_messages_are_kept(kept, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FAILED", 120)
    for _ in range(150):
        (failed := kept.add("a.txt", b"a")).end(ApiError(f"{failed.source} is cut."))
    waiting = [kept.add("b.txt", b"b") for _ in range(uploads.MAX_UPLOADS)]
    assert kept.by_id[failed.id].error == "a.txt is cut." and not failed.source.parent.exists()
    assert len(kept.by_id) == 120 + len(waiting)
    with pytest.raises(ApiError, match="try again later"):
        kept.add("c.txt", b"c")


def test_a_documents_time_begins_when_it_has_ended(kept):
    queued, running, done, failed = (kept.add("a.txt", b"a") for _ in range(4))
    running.status = "translating"
    done.end()
    failed.end(ApiError("It is cut."))
    kept.remove_old()
    assert list(kept.by_id.values()) == [queued, running] and queued.source.exists()


@pytest.mark.parametrize("kind", ["po", "xliff", "html", "markdown", "json", "subtitles", "docx"])
def test_parsing_stops_when_its_client_has_left(tmp_path, kind):
    name = next(x for x in samples.FILES if "." + x.rpartition(".")[2] in SUFFIXES[kind].split())
    source = Source(DataFile(tmp_path / name, data=samples.FILES[name]), "", "en", "de")
    has_begun, has_left, outcomes = threading.Event(), threading.Event(), []

    def parse():
        has_begun.set()
        has_left.wait()
        try:
            outcomes.append(FORMATS[kind].read(source))
        except TimedOutError:
            outcomes.append("stopped")

    async def leave():
        job = asyncio.create_task(Scheduler(ServerConfig()).run_document(parse))
        await asyncio.to_thread(has_begun.wait)
        job.cancel()
        await asyncio.wait([job])
        has_left.set()

    asyncio.run(leave())
    wait_until(lambda: outcomes)
    assert outcomes == ["stopped"]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["v2/document", "translate_file"])
def test_a_document_goes_when_its_client_leaves_before_the_answer(server, path):
    def documents(count):
        return f"t2t_documents {count}.0".encode() in server.ask("/metrics").body

    lines = "".join(f"I have {number} dogs.\n" for number in range(50_000))
    sent = requests.Request("POST", server.url, data=GERMAN, files={"file": ("a.txt", lines)})
    sent = sent.prepare()
    head = "".join(f"{name}: {value}\r\n" for name, value in sent.headers.items())
    with socket.create_connection(server.address) as client:
        client.sendall(
            f"POST /{path} HTTP/1.1\r\nHost: localhost\r\n{head}\r\n".encode() + sent.body
        )
        wait_until(lambda: documents(1))
    wait_until(lambda: documents(0))


@pytest.mark.slow
@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux sets another process's limits.")
def test_a_full_disk_is_named_on_each_route_that_writes_and_the_others_go_on(server):
    process, unlimited = psutil.Process(server.process.pid), psutil.RLIM_INFINITY
    glossary = {"name": "a", "source_lang": "en", "entries": "a\tb", "entries_format": "tsv"}
    small, large = ("a.txt", "Good morning!"), ("a.txt", "Good morning!\n" * 100_000)
    process.rlimit(psutil.RLIMIT_FSIZE, (len("I am tired."), unlimited))
    try:
        answers = [
            post(server, path, file=file)
            for path in ("v2/document", "translate_file")
            for file in (small, large)
        ]
        # This one has room, and its translation has none.
        answers.append(post(server, "translate_file", file=("a.txt", "I am tired.")))
        handle = post(server, "v2/document", file=("a.txt", "I am tired.")).json()
        address = f"v2/document/{handle['document_id']}"
        wait_until(lambda: "disk is full" in post(server, address, handle).text)
        answers.append(post(server, f"{address}/result", handle))
        answers.append(post(server, "v2/glossaries", GERMAN | glossary))
        answers.append(post(server, "corrections", GERMAN | {"text": "a", "translation": "b"}))
        for answer in answers:
            assert answer.status_code == 507 and "disk" in str(answer.json())
        assert post(server, "translate", GERMAN | {"q": "Good morning!"}).ok
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, (unlimited, unlimited))
    assert post(server, "translate_file", file=small).ok


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux has /dev/full.")
def test_a_log_on_a_full_disk_fails_no_request():
    with (
        io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=True) as full,
        contextlib.redirect_stderr(full),
        log_to_stderr(),
    ):
        assert as_api_error(OSError(errno.ENOSPC, "No space left")).status == 507


def test_an_unforeseen_error_is_named_in_the_log_and_not_to_the_client(capsys):
    with log_to_stderr():
        error = as_api_error(KeyError("/private"))
    assert error.status == 500 and "private" not in str(error)
    assert "KeyError: '/private'" in capsys.readouterr().err
