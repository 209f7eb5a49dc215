"""A small HTTP server on 127.0.0.1, for testing real clients."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A body of str or bytes is sent as it is, and anything else as JSON."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


DROP = Reply(status=0)
HANG = Reply(status=0, delay=600)


class _Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""


class Loopback:
    """Serves `respond(request)`, which returns a Reply or just its body. A context manager."""

    def __init__(self, respond):
        self.respond = respond
        self.requests = []
        self._closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _handler(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                address = urlsplit(self.path)
                request = Request(
                    self.command,
                    address.path,
                    dict(parse_qsl(address.query)),
                    {name.lower(): value for name, value in self.headers.items()},
                    self.rfile.read(int(self.headers.get("Content-Length", 0))),
                )
                outer.requests.append(request)
                reply = outer.respond(request)
                self.send(reply if isinstance(reply, Reply) else Reply(reply))

            def do_POST(self):
                self.do_GET()

            def send(self, reply):
                outer._closing.wait(reply.delay)
                if not reply.status:
                    self.close_connection = True
                    with contextlib.suppress(OSError):
                        self.connection.shutdown(socket.SHUT_RDWR)
                    return
                body, kind = reply.body, "text/html; charset=utf-8"
                if not isinstance(body, str | bytes):
                    body, kind = json.dumps(body), "application/json"
                body = body.encode() if isinstance(body, str) else body
                self.send_response(reply.status)
                headers = {"Content-Type": kind, "Content-Length": len(body), **reply.headers}
                for name, value in headers.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        return Handler
