"""A real registry on loopback, images to push to it, and real Debian roots."""

import base64
import contextlib
import fcntl
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import CACHE, reserve_port, wait_for
from harness.daemon import OPENER

SUITES = {12: "bookworm", 13: "trixie"}
# On a tmpfs, where dpkg's syncs cost nothing, and in namespaces that take debootstrap's mounts with them.
BOOTSTRAP = """
mount -t tmpfs none "$1"
debootstrap --variant=minbase --include=g++,make "$2" "$1/root" "$3"
cd "$1/root"
rm -r var/cache/apt/archives/*.deb var/lib/apt/lists/* usr/share/doc/* usr/share/man/* usr/share/locale/*
# A third of the bytes that each test would unpack: link-time optimisation, the sanitizers and a profiler.
find usr ! -type d \\( -name lto1 -o -name '*lto-dump*' -o -name 'lib*san[._]*' -o -path '*gprofng*' \\) -delete
tar --create --one-file-system --numeric-owner . | gzip -1 >"$4"
"""
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
USER, PASSWORD = "builder", "password-of-the-registry"


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def debian_mirror():
    """Where this machine's apt gets Debian from, or None."""
    command = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Component: main"]
    return next(iter(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()), None)


def debian_layer(release):
    """The path of a layer with Debian 12 or 13, g++ and make, and with no Python or ccache. It is made once."""
    layer = CACHE / "images" / f"debian-{release}-slim.tar.gz"
    layer.parent.mkdir(parents=True, exist_ok=True)
    with open(layer.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if layer.exists():
            return layer
        if os.geteuid() != 0 or not (mirror := debian_mirror()):
            pytest.skip("debootstrap needs root, and a Debian mirror in apt's settings")
        scratch, draft = layer.with_suffix(".mount"), layer.with_suffix(".draft")
        scratch.mkdir(exist_ok=True)
        shell = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "bash", "-eo", "pipefail", "-c", BOOTSTRAP]
        done = subprocess.run([*shell, "-", scratch, SUITES[release], mirror, draft], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
        scratch.rmdir()
        return draft.rename(layer)


def shell_layer(folder):
    """The path of a small layer with this machine's bash, a few commands, and enough of gcc to identify it."""
    names = ("bash", "env", "cat", "id", "mkdir", "chmod", "chown", "sleep", "gcc-12", "g++-12")
    parts = [shutil.which(name) for name in names]
    parts.append(subprocess.getoutput("g++-12 -print-prog-name=cc1plus"))
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *parts], text=True))
    with tarfile.open(folder / "shell.tar.gz", "w:gz", compresslevel=0, dereference=True) as archive:
        for name, target in {"bin": "usr/bin", "usr/bin/sh": "bash", "usr/bin/cc": "gcc-12"}.items():
            archive.addfile(entry(name, type=tarfile.SYMTYPE, linkname=target)[0])
        archive.addfile(entry("lib", type=tarfile.SYMTYPE, linkname="usr/lib")[0])
        archive.addfile(entry("usr/include", type=tarfile.DIRTYPE)[0])
        for path in sorted({*parts, *libraries}):
            archive.add(path, re.sub("^/(bin|lib)/", r"/usr/\1/", path))
    return folder / "shell.tar.gz"


def entry(name, content=b"", **fields):
    """One member of a layer. The fields are those of a TarInfo, such as `type`, `linkname` and `mode`."""
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o755
    for field, value in fields.items():
        setattr(member, field, value)
    return member, content


def pack(layer):
    """The tar file of a folder, of {path: text}, or of a list of entries."""
    if isinstance(layer, dict):
        layer = [entry(name, text.encode()) for name, text in layer.items()]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        if isinstance(layer, Path):
            archive.add(layer, ".")
        else:
            for member, content in layer:
                archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@dataclass
class Pushed:
    reference: str
    digest: str
    descriptor: dict
    layers: list  # their digests


class Registry:
    """Debian's docker-registry. With `login`, it serves only USER with PASSWORD."""

    def __init__(self, folder, login=False):
        self.reservation = reserve_port()
        self.folder, self.host = folder, f"127.0.0.1:{self.reservation.getsockname()[1]}"
        self.store = folder / "kept-images"
        self.headers, self.packed_files = {}, {}
        settings = {
            "version": 0.1,
            "log": {"level": "error"},
            "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
            "http": {"addr": self.host},
            "validation": {"disabled": True},
        }
        folder.mkdir(parents=True, exist_ok=True)
        if login:
            hashing = ["perl", "-e", "print crypt($ARGV[0], '$2b$04$' . '.' x 22)", PASSWORD]
            (folder / "htpasswd").write_bytes(f"{USER}:".encode() + subprocess.check_output(hashing))
            settings["auth"] = {"htpasswd": {"realm": "tests", "path": str(folder / "htpasswd")}}
            self.headers["Authorization"] = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        (folder / "registry.yml").write_text(json.dumps(settings))

    def __enter__(self):
        with open(self.folder / "output.log", "w") as output:
            command = ["docker-registry", "serve", self.folder / "registry.yml"]
            self.process = subprocess.Popen(command, env={"PATH": os.environ["PATH"]}, stdout=output, stderr=output)
        try:
            wait_for(self._answers, "the registry to listen")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.reservation.close()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "output.log").read_text()
        try:
            return self._call("GET", f"http://{self.host}/v2/")
        except OSError:
            return False

    def _call(self, method, url, data=None, kind="application/octet-stream"):
        request = urllib.request.Request(url, data, self.headers | {"Content-Type": kind}, method=method)
        with OPENER.open(request, timeout=300) as reply:
            return reply.headers

    def _push_blob(self, repository, data, kind):
        digest = digest_of(data)
        place = self._call("POST", f"http://{self.host}/v2/{repository}/blobs/uploads/")["Location"]
        self._call("PUT", f"{place}&digest={digest}", data)
        return {"mediaType": kind, "digest": digest, "size": len(data)}

    def _push_layer(self, repository, layer):
        """Returns its descriptor and the digest of its tar file. A packed file is uploaded only once."""
        if not (isinstance(layer, Path) and layer.is_file()):
            tar = pack(layer)
            return self._push_blob(repository, gzip.compress(tar, 1, mtime=0), LAYER), digest_of(tar)
        if layer not in self.packed_files:
            with gzip.open(layer) as tar:
                unpacked = "sha256:" + hashlib.file_digest(tar, "sha256").hexdigest()
            self.packed_files[layer] = self._push_blob(repository, layer.read_bytes(), LAYER), unpacked, repository
        descriptor, unpacked, first = self.packed_files[layer]
        self._call(
            "POST", f"http://{self.host}/v2/{repository}/blobs/uploads/?mount={descriptor['digest']}&from={first}"
        )
        return descriptor, unpacked

    def _push_manifest(self, name, manifest, platform=None):
        repository, tag = name.split(":")
        data, kind = json.dumps({"schemaVersion": 2} | manifest).encode(), manifest["mediaType"]
        self._call("PUT", f"http://{self.host}/v2/{repository}/manifests/{tag}", data, kind)
        descriptor = {"mediaType": kind, "digest": digest_of(data), "size": len(data), "platform": platform}
        layers = [layer["digest"] for layer in manifest.get("layers", [])]
        return Pushed(f"{self.host}/{name}", digest_of(data), descriptor, layers)

    def push(self, name, *layers, env=None, cpu="amd64"):
        """Pushes "repository:tag". A layer is what `pack` takes, or the path of a .tar.gz."""
        repository = name.split(":")[0]
        descriptors, unpacked = zip(*(self._push_layer(repository, layer) for layer in layers), strict=True)
        platform = {"architecture": cpu, "os": "linux"}
        variables = [f"{key}={value}" for key, value in ({"PATH": USUAL_PATH} | (env or {})).items()]
        config = platform | {
            "config": {"Env": variables, "Entrypoint": ["/bin/false"]},
            "rootfs": {"type": "layers", "diff_ids": unpacked},
        }
        described = self._push_blob(repository, json.dumps(config).encode(), CONFIG)
        return self._push_manifest(name, {"mediaType": MANIFEST, "config": described, "layers": descriptors}, platform)

    def push_index(self, name, *images):
        """One name for images of the same repository that are for different CPUs."""
        return self._push_manifest(name, {"mediaType": INDEX, "manifests": [image.descriptor for image in images]})

    def blob(self, digest):
        """The file in which the registry keeps a layer or a manifest."""
        hexadecimal = digest.removeprefix("sha256:")
        return self.folder / "data/docker/registry/v2/blobs/sha256" / hexadecimal[:2] / hexadecimal / "data"

    def login(self, folder, password=PASSWORD, **fields):
        """An entry of images.logins."""
        (folder / "password").write_text(password + "\n")
        return {
            "registry": self.host,
            "user": USER,
            "password_file": str(folder / "password"),
            "projects": "*",
        } | fields

    def settings(self, folder=..., *logins):
        """For config.yml. Unless `folder` is None, all tests share one store, so that Debian is unpacked once."""
        folder = self.store if folder is ... else folder
        images = {"allow": [self.host], "logins": logins} | ({"folder": str(folder)} if folder else {})
        return f"images: {json.dumps(images)}\n"


@contextlib.contextmanager
def small_disk_at(folder, options):
    if os.geteuid() != 0:
        pytest.skip("only root can mount a small disk")
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def image_recipe(image, build="true", **more):
    """The files of a project with one cell, which runs a script in the image."""
    return {".heddle.yml": json.dumps({"matrix": {"cuda": "none"}, "image": image, "build": build} | more)}
