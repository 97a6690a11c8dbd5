"""The routes of the Hugging Face Hub that a download uses, on this machine."""

import contextlib
import hashlib
import http.server
import json
import re
import threading
from urllib.parse import unquote


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Hub(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.revisions, self.offers, self.asked = {}, {}, [], []

    def publish(self, name, folder, revision="main", author=""):
        """Gives the commit. With an `author`, the revision is a pull request."""
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir())}
        commit = digest(b"".join(files.values()))
        self.commits[commit] = files
        self.revisions.setdefault(name, {}).update({revision: commit, commit: commit})
        if author:
            offer = {"num": int(revision.split("/")[-1]), "author": {"name": author}}
            offer |= {"title": "Adding `safetensors` variant of this model", "status": "open"}
            offer |= {"repo": {"name": name, "type": "model"}, "isPullRequest": True}
            self.offers.append(offer | {"createdAt": "2024-01-01T00:00:00.000Z"})
        return commit


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(path)
        if path.endswith("/discussions"):
            return self.json({"discussions": hub.offers, "count": len(hub.offers), "start": 0})
        route = re.fullmatch(r"(?:/api/models)?/(.+?)/(?:resolve|revision)/([^/]+)/?(.*)", path)
        name, revision, file = map(unquote, route.groups()) if route else ("", "", "")
        if name.endswith("gated"):
            return self.answer(401, {"X-Error-Code": "GatedRepo"})
        if name not in hub.revisions:
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        if not (commit := hub.revisions[name].get(revision)):
            return self.answer(404, {"X-Error-Code": "RevisionNotFound"})
        files = hub.commits[commit]
        if not file:
            listed = [{"rfilename": each, "blobId": digest(files[each])} for each in files]
            return self.json({"id": name, "sha": commit, "siblings": listed})
        if file not in files:
            return self.answer(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        return self.answer(200, {"X-Repo-Commit": commit, "ETag": digest(files[file])}, files[file])

    do_HEAD = do_GET

    def json(self, value):
        self.answer(200, {"Content-Type": "application/json"}, json.dumps(value).encode())

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
