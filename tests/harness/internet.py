"""A machine and the hosts around it, in network namespaces that have no route to any real network."""

import contextlib
import ctypes
import functools
import os
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import ROOT

INSIDE = "HEDDLE_TEST_ISOLATED"
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)

PUBLIC = ["198.51.100.7", "2001:db8:7::7"]
PRIVATE = ["10.1.2.3", "172.16.2.3", "192.168.2.3", "100.64.2.3", "169.254.2.3", "fd12::3", "64:ff9b::a01:203"]
PROXY = "198.51.100.8"
OWN = ["203.0.113.1", "2001:db8::1"]
NAMES = {"public.test": PUBLIC[0], "private.test": PRIVATE[0], "forge.test": PRIVATE[1], "proxy.test": PROXY}


def isolated(test):
    """Run the test in a second pytest, as root of new user, mount and network namespaces. It must ask for `request`.
    Its fixtures are made on both sides, so they should start nothing."""

    @functools.wraps(test)
    def enter(request, **fixtures):
        if INSIDE in os.environ:
            return test(request, **fixtures)
        if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
            pytest.skip("opt-in: run the tests as a user who may open /dev/net/tun")
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment |= {INSIDE: "1", "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
        command = ["unshare", "--map-root-user", "--mount", "--net", sys.executable, "-m", "pytest", "-q"]
        command += [f"--basetemp={request.getfixturevalue('tmp_path')}/inside", f"{request.path}::{request.node.name}"]
        done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return None

    return enter


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def serve(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


class Recorder(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"answered\n")


class WebServer(ThreadingHTTPServer):
    """On every address of its namespace. It answers anything, so it also serves as a proxy."""

    address_family = socket.AF_INET6

    def __init__(self, port):
        self.requests = []  # (path, Proxy-Authorization)
        super().__init__(("::", port), Recorder)

    def server_bind(self):
        """Without looking its own name up."""
        socketserver.TCPServer.server_bind(self)

    def handle_error(self, *_):
        """A client may only connect."""


class NameServer(socketserver.BaseRequestHandler):
    def handle(self):
        query, connection = self.request
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode())
            at += query[at] + 1
        address = NAMES.get(".".join(labels))
        found = bool(address) and query[at + 1 : at + 3] == b"\0\1"
        header = query[:2] + struct.pack(">5H", 0x8180 if address else 0x8183, 1, found, 0, 0)
        answer = struct.pack(">3HIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(address) if found else b""
        connection.sendto(header + query[12 : at + 5] + answer, self.client_address)


class Internet:
    """For an `isolated` test, whose own namespace is the machine. One more namespace has every other address. Both
    answer on port 80, and last as long as the test's process."""

    def __init__(self, folder, name_server="127.0.0.53"):
        assert not subprocess.check_output(["ip", "route"]), "this is not a new network namespace"
        self.machine = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        assert LIBC.unshare(CLONE_NEWNET) == 0
        self.hosts = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        ip(
            "link set lo up",
            f"link add downlink type veth peer name uplink netns /proc/{os.getpid()}/fd/{self.machine}",
        )
        addresses = ["203.0.113.2/24", "2001:db8::2/64", *PUBLIC, *PRIVATE, PROXY]
        ip(
            "link set dev downlink up",
            *(f"address add {one} dev downlink{' nodad' * (':' in one)}" for one in addresses),
        )
        assert LIBC.setns(self.machine, CLONE_NEWNET) == 0
        ip("link set lo up", "link set dev uplink up", f"address add {OWN[0]}/24 dev uplink")
        ip(f"address add {OWN[1]}/64 dev uplink nodad", "route add default via 203.0.113.2")
        ip("route add default via 2001:db8::2")

        self.own_server = serve(WebServer(80))
        with self.outside():
            self.server, self.proxy = serve(WebServer(80)), serve(WebServer(3128))
        with self.outside() if name_server in PRIVATE else contextlib.nullcontext():
            family = socket.AF_INET6 if ":" in name_server else socket.AF_INET
            serve(type("Server", (socketserver.UDPServer,), {"address_family": family})((name_server, 53), NameServer))
        for name, text in ("resolv.conf", f"nameserver {name_server}"), ("nsswitch.conf", "hosts: files dns"):
            (folder / name).write_text(text + "\n")
            subprocess.run(["mount", "--bind", folder / name, f"/etc/{name}"], check=True)

    @contextlib.contextmanager
    def outside(self):
        """Sockets that are made meanwhile belong to the other hosts."""
        assert LIBC.setns(self.hosts, CLONE_NEWNET) == 0
        try:
            yield
        finally:
            assert LIBC.setns(self.machine, CLONE_NEWNET) == 0


def drop_privileges():
    """A preexec_fn after which a program runs as an ordinary user, with no capability."""
    assert LIBC.unshare(CLONE_NEWUSER) == 0
    for name, text in ("setgroups", "deny"), ("uid_map", "1000 0 1"), ("gid_map", "1000 0 1"):
        with open(f"/proc/self/{name}", "w") as setting:
            setting.write(text)
