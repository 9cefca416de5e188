"""git's own HTTP back end on loopback, with TLS, a login and Git LFS as a test asks."""

import base64
import hashlib
import json
import os
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.repository import GIT_ENVIRONMENT


def make_certificate(folder, name="localhost"):
    """Return a file with a self-signed certificate and its key."""
    path = folder / f"{name}.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}", "-keyout", "-", "-out", "-"]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        if self.server.stall_packs and b"PACK" in body:
            self.wfile.write(body[: len(body) // 2])
            self.server.stalled.set()
            self.server.closing.wait()
        elif self.server.cut_packs and b"PACK" in body:
            self.wfile.write(body[: len(body) // 2])
            self.close_connection = True
        else:
            self.wfile.write(body)

    def do_GET(self):
        server, body = self.server, self.read_body()
        login = self.headers["Authorization"] and base64.b64decode(self.headers["Authorization"].split()[1]).decode()
        server.requests.append((self.path, login))
        if server.moved_to:
            self.reply(302, headers=[("Location", server.moved_to + self.path)])
        elif server.login and login != server.login:
            self.reply(401, headers=[("WWW-Authenticate", 'Basic realm="git"')])
        elif self.path.endswith("/objects/batch"):
            objects = [server.describe_lfs(item) for item in json.loads(body)["objects"]]
            self.reply(200, json.dumps({"objects": objects}).encode())
        elif self.path.startswith("/lfs/"):
            self.reply(200, server.lfs[self.path.removeprefix("/lfs/")])
        else:
            self.run_backend(body)

    do_POST = do_GET

    def run_backend(self, body):
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        environment = os.environ | GIT_ENVIRONMENT | variables
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200").split()[0]), content, headers.items())


class HttpServer(ThreadingHTTPServer):
    """Serves the repositories under `root`. `login` is "name:password"."""

    def __init__(self, root, login=None, certificate=None, host="localhost", address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.root, self.login = root, login
        self.url = f"{'https' if certificate else 'http'}://{host}:{self.server_port}"
        self.requests = []  # (path, login or None)
        self.moved_to = None
        self.lfs = {}
        self.lfs_downloads_from = self
        self.stall_packs = self.cut_packs = False
        self.stalled, self.closing = threading.Event(), threading.Event()
        if certificate:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(certificate)
            self.socket = self.tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def logins(self):
        return [login for _, login in self.requests if login]

    def add_lfs(self, content):
        """Hold the content, and return the pointer to it."""
        oid = hashlib.sha256(content).hexdigest()
        self.lfs[oid] = content
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"

    def describe_lfs(self, item):
        holder = self.lfs_downloads_from
        if item["oid"] not in holder.lfs:
            return item | {"error": {"code": 404, "message": "Object does not exist"}}
        return item | {"actions": {"download": {"href": f"{holder.url}/lfs/{item['oid']}"}}}
