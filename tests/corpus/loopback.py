"""Servers on this machine that stand in for the network."""

import contextlib
import functools
import http.server
import socket
import threading


def forbid_other_hosts(monkeypatch):
    """No name but the loopback address resolves. Gives the list of those that were asked for."""
    asked, resolve = [], socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            asked.append(host)
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "*")
    return asked


@contextlib.contextmanager
def serving(folder, status=None):
    """Yields the address of a server of `folder`, and the list of names that it is asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            asked.append(self.path.lstrip("/"))
            return self.send_error(status) if status else super().send_head()

        def log_message(self, *arguments):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


@contextlib.contextmanager
def dead_end(kind):
    """Yields an address that is "refused", "silent" or "unknown"."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if kind == "silent":
            port.listen()
        host = "nowhere.invalid" if kind == "unknown" else "127.0.0.1"
        yield f"http://{host}:{port.getsockname()[1]}"
