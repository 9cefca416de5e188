"""Proxies on loopback: a reverse one that serves a daemon under a sub-path, and a forward one for git's traffic."""

import base64
import contextlib
import http.client
import http.server
import socket
import socketserver
import ssl
import threading
import urllib.parse

PREFIX = "/tools/heddle"


class Forwarder(http.server.BaseHTTPRequestHandler):
    def forward(self):
        if not self.path.startswith(f"{PREFIX}/"):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = http.client.HTTPConnection(self.server.upstream)
        with contextlib.closing(upstream), contextlib.suppress(OSError, http.client.HTTPException):
            upstream.request(self.command, self.path.removeprefix(PREFIX), body, dict(self.headers))
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name not in ("Transfer-Encoding", "Connection"):
                    self.send_header(name, value)
            self.end_headers()
            while piece := reply.read1():
                self.wfile.write(piece)

    do_GET = do_POST = do_DELETE = forward


@contextlib.contextmanager
def under_a_sub_path(daemon):
    """Yield the daemon's address through the proxy."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        server.upstream = daemon.url.removeprefix("http://")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        finally:
            server.shutdown()


def copy(read, to):
    with contextlib.suppress(OSError, ValueError):  # the second, once the handler has closed its file
        while piece := read(65536):
            to.sendall(piece)
        to.shutdown(socket.SHUT_WR)


class Relay(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            if self.rfile.peek(1)[:1] == b"\5":
                self.speak_socks()
            else:
                self.speak_http()

    def speak_socks(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        kind = self.rfile.read(4)[3]
        self.rfile.read({1: 4, 4: 16}.get(kind) or self.rfile.read(1)[0])
        port = int.from_bytes(self.rfile.read(2), "big")
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.relay(port)

    def speak_http(self):
        method, target, version = self.rfile.readline().decode().split()
        headers = http.client.parse_headers(self.rfile)
        login = self.server.login and f"Basic {base64.b64encode(self.server.login.encode()).decode()}"
        if refusal := self.server.refusal or (login and headers["Proxy-Authorization"] != login and 407):
            self.rfile.read(int(headers["Content-Length"] or 0))
            fields = 'Proxy-Authenticate: Basic realm="proxy"\r\nContent-Length: 0\r\nConnection: close'
            self.wfile.write(f"HTTP/1.1 {refusal} No\r\n{fields}\r\n\r\n".encode())
        elif method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            self.relay(int(target.rpartition(":")[2]))
        else:
            url = urllib.parse.urlsplit(target)
            lines = [f"{method} {url._replace(scheme='', netloc='').geturl()} {version}", "Connection: close"]
            lines += [f"{name}: {value}" for name, value in headers.items() if not name.startswith("Proxy-")]
            self.relay(url.port, "\r\n".join([*lines, "", ""]).encode())

    def relay(self, port, head=b""):
        self.server.ports.add(port)
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            upstream.sendall(head)
            threading.Thread(target=copy, args=[self.rfile.read1, upstream], daemon=True).start()
            copy(upstream.recv, self.connection)


class ForwardProxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP, CONNECT and SOCKS 5, and takes every host for 127.0.0.1. `login` is "name:password"."""

    daemon_threads = allow_reuse_address = True

    def __init__(self, login=None, certificate=None, address=("127.0.0.1", 0)):
        super().__init__(address, Relay)
        self.login = login
        self.address = "{}:{}".format(*self.server_address)
        self.ports = set()  # of the servers that it was used to reach
        self.refusal = None  # a status to answer everything with
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
