"""Pulling, keeping and removing images with `heddle toolchain`, from a real registry."""

import contextlib
import gzip
import json
import os
import pty
import random
import shutil
import socket
import stat
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest

from harness import wait_for
from harness.images import PASSWORD, USER, Registry, entry, small_disk_at
from harness.processes import processes_naming


def kept(heddle):
    return heddle.json("toolchain", "list")["images"]


def pull(heddle, reference):
    """The root of the image."""
    return Path(heddle("toolchain", "install", reference).stdout.strip().rpartition(" in ")[2])


def refusal(heddle, reference, status):
    """The message, once it is clear that nothing was left."""
    message = heddle("toolchain", "install", reference, status=status).stderr
    assert f"image {reference}: " in message
    assert not kept(heddle)
    assert not list(heddle.home.glob("images/drafts/*"))
    return message


def noise(size):
    return [entry("noise", random.Random(size).randbytes(size))]


def test_layers_are_applied_in_order_and_the_image_is_listed_and_removed(heddle, registry):
    first = {"a": "old", "gone": "", "d/gone": "", "etc/hosts": "theirs"}
    image = registry.push("layers:1", first, {"a": "new", ".wh.gone": "", "d/.wh..wh..opq": "", "d/b": ""})
    root = pull(heddle, image.reference)
    files = {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}
    replaced = {"etc/hosts": "theirs", "etc/passwd": "", "etc/group": "", "etc/resolv.conf": ""}
    assert files == {"a": "new", "d/b": ""} | replaced

    (listed,) = kept(heddle)
    assert (listed["names"], listed["digest"], listed["root"]) == ([image.reference], image.digest, str(root))
    assert f"{image.reference}\n           {image.digest}, " in heddle("toolchain", "list").stdout
    assert "no image" in heddle("toolchain", "remove", f"{registry.host}/layers:2", status=2).stderr
    heddle("toolchain", "remove", image.reference)
    assert not kept(heddle)
    assert not root.exists()


def test_a_tag_is_looked_up_each_time_and_a_digest_never_again(heddle, tmp_path):
    with Registry(tmp_path / "registry") as registry:
        old = registry.push("base:1", {"a": "old"})
        old_root = pull(heddle, old.reference)
        new = registry.push("base:1", {"a": "new"})
        new_root = pull(heddle, new.reference)
        assert ((old_root / "a").read_text(), (new_root / "a").read_text()) == ("old", "new")
        names = {image["digest"]: image["names"] for image in kept(heddle)}
        assert names == {old.digest: [f"{registry.host}/base"], new.digest: [new.reference]}

        registry.stop()
        by_digest = heddle("toolchain", "install", f"{registry.host}/base@{old.digest}", env={"PATH": ""})
        assert str(old_root) in by_digest.stdout
        offline = heddle("toolchain", "install", new.reference)
        assert str(new_root) in offline.stdout
        assert "does not answer" in offline.stderr
        heddle("toolchain", "remove", f"{registry.host}/base")
        assert "does not answer (" in refusal(heddle, new.reference, 3)


def test_an_index_gives_the_image_for_this_cpu(heddle, registry):
    arm, intel = (registry.push(f"both:{cpu}", {"cpu": cpu}, cpu=cpu) for cpu in ("arm64", "amd64"))
    for other in (arm, registry.push_index("both:only-arm", arm)):
        assert "it is for linux/arm64, and this machine needs linux/amd64" in refusal(heddle, other.reference, 2)
    index = registry.push_index("both:1", arm, intel)
    assert (pull(heddle, index.reference) / "cpu").read_text() == "amd64"
    assert [image["digest"] for image in kept(heddle)] == [index.digest]


@pytest.mark.parametrize("options", [["--format=v2s2"], ["--dest-compress-format=zstd"]])
def test_docker_manifests_and_zstd_layers_are_read(heddle, registry, tmp_path, options):
    source, target = registry.push("plain:1", {"a": "text"}).reference, f"{registry.host}/converted:{len(options[0])}"
    copy = ["skopeo", "copy", "--quiet", "--src-tls-verify=false", "--dest-tls-verify=false"]
    subprocess.run([*copy, *options, f"docker://{source}", f"dir:{tmp_path}/image", "--dest-compress"], check=True)
    subprocess.run([*copy, "--preserve-digests", f"dir:{tmp_path}/image", f"docker://{target}"], check=True)
    (layer,) = json.loads((tmp_path / "image/manifest.json").read_text())["layers"]
    assert layer["mediaType"].endswith(("docker.image.rootfs.diff.tar.gzip", "+zstd"))
    assert (pull(heddle, target) / "a").read_text() == "text"


def test_an_unknown_tag_or_digest_is_named(heddle, registry):
    registry.push("known:1", {"a": ""})
    for name in ("known:2", "unknown:1"):
        assert "has no such repository or tag; check the name" in refusal(heddle, f"{registry.host}/{name}", 2)
    wrong = "sha256:" + "0" * 64
    assert f"has no digest {wrong}" in refusal(heddle, f"{registry.host}/known@{wrong}", 2)
    assert "expected an image" in heddle("toolchain", "install", "./folder", status=2).stderr


@pytest.mark.parametrize("part", ["layer", "manifest"])
def test_data_that_does_not_match_its_digest_is_refused(heddle, registry, part):
    image = registry.push(f"damaged:{part}", {"a": f"good {part}"})
    if part == "layer":
        path = registry.blob(image.layers[0])
        path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()), 1, mtime=1))
    else:
        path = registry.blob(image.digest)
        path.write_bytes(path.read_bytes().replace(b": ", b":\t", 1))
    assert "does not match its digest" in refusal(heddle, f"{registry.host}/damaged@{image.digest}", 3)


def test_a_login_comes_from_the_configuration_or_from_the_user(heddle, private_registry, tmp_path):
    image = private_registry.push("secret:1", {"a": "text"})
    heddle.environment["REGISTRY_AUTH_FILE"] = str(tmp_path / "auth.json")
    assert f"`skopeo login {private_registry.host}`" in refusal(heddle, image.reference, 2)

    heddle.configure(private_registry.settings(None, private_registry.login(heddle.home, "wrong-password")))
    message = refusal(heddle, image.reference, 2)
    assert f"refused the login of {USER}" in message
    assert "wrong-password" not in message
    heddle.configure(private_registry.settings(None, private_registry.login(heddle.home)))
    assert (pull(heddle, image.reference) / "a").exists()

    heddle.configure("")
    heddle("toolchain", "remove", "images")
    login = ["skopeo", "login", "--tls-verify=false", "-u", USER, "--password-stdin", private_registry.host]
    subprocess.run(login, input=PASSWORD, text=True, env=heddle.environment, check=True)
    assert (pull(heddle, image.reference) / "a").exists()


def test_paths_and_links_cannot_lead_out_of_the_root(heddle, registry, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("mine")
    (outside / "file").chmod(0o400)
    up = "../" * 20 + str(outside)
    links = [
        entry("absolute", type=tarfile.SYMTYPE, linkname=str(outside)),
        entry("relative", type=tarfile.SYMTYPE, linkname=up),
        entry("etc/passwd", type=tarfile.SYMTYPE, linkname=f"{outside}/file"),
        entry("etc/hosts", type=tarfile.SYMTYPE, linkname=f"{outside}/hosts"),
    ]
    writes = {
        f"{folder}/{name}": "theirs" for folder in ("absolute", "relative", up, outside) for name in ("file", "x")
    }
    root = pull(heddle, registry.push("links:1", links, writes, {"absolute/.wh.file": ""}).reference)
    assert (root / outside.relative_to("/") / "x").read_text() == "theirs"
    assert not (root / "etc/passwd").is_symlink()
    heddle("toolchain", "remove", "images")

    hard_link = [entry("stolen", type=tarfile.LNKTYPE, linkname=f"{up}/file")]
    assert "it cannot be unpacked: " in refusal(heddle, registry.push("links:2", hard_link).reference, 3)
    assert "its /etc is not a folder" in refusal(
        heddle, registry.push("links:3", [entry("etc", type=tarfile.SYMTYPE, linkname=str(outside))]).reference, 2
    )
    assert [(path.name, path.read_text(), path.stat().st_mode) for path in outside.iterdir()] == [
        ("file", "mine", stat.S_IFREG | 0o400)
    ]


def test_a_kept_image_has_no_setuid_program_device_or_pipe_and_is_closed_to_others(heddle, registry):
    layer = [
        entry("su", b"x", mode=0o6755),
        entry("closed", type=tarfile.DIRTYPE, mode=0),
        entry("closed/shadow", b"x", mode=0),
        entry("pipe", type=tarfile.FIFOTYPE),
        entry("disk", type=tarfile.BLKTYPE, devmajor=8),
    ]
    root = pull(heddle, registry.push("modes:1", layer).reference)
    modes = {name: stat.filemode((root / name).stat().st_mode) for name in ("..", "su", "closed", "closed/shadow")}
    assert modes == {"..": "drwx------", "su": "-rwxr-xr-x", "closed": "drwx------", "closed/shadow": "-rw-------"}
    assert not (root / "pipe").exists()
    assert not (root / "disk").is_block_device()


def test_an_image_past_the_size_limit_is_refused(heddle, registry):
    heddle.configure("images: {max_size: 1M}")
    zeros = [entry("zeros", bytes(600_000))]
    too_large = {"packed": [noise(2 << 20)], "unpacked": [zeros, zeros], "entries": [{str(n): "" for n in range(300)}]}
    for name, layers in too_large.items():
        message = refusal(heddle, registry.push(f"large:{name}", *layers).reference, 2)
        assert "larger than 1.0" in message
        assert "images.max_size" in message
    assert pull(heddle, registry.push("large:fits", zeros).reference).exists()


def test_a_full_disk_is_named(heddle, registry, tmp_path):
    with small_disk_at(tmp_path / "disk", "size=1m,nr_inodes=100") as disk:
        heddle.configure(registry.settings(disk))
        for name, layer in {"packed": noise(2 << 20), "unpacked": [entry("zeros", bytes(2 << 20))]}.items():
            assert "the disk is too full: it needs 2.1" in refusal(
                heddle, registry.push(f"full:{name}", layer).reference, 3
            )
        many = registry.push("full:inodes", {str(number): "" for number in range(150)})
        assert "the disk is full (" in refusal(heddle, many.reference, 3)
        assert not list(disk.glob("drafts/*"))


@contextlib.contextmanager
def stalling_relay(registry):
    """Gives its address, and an event. Until that is set, it passes on only the first 300 kB of each connection."""
    server, released = socket.create_server(("127.0.0.1", 0)), threading.Event()

    def pump(source, target):
        with contextlib.suppress(OSError), source:
            passed = 0
            while data := source.recv(65536):
                if (passed := passed + len(data)) > 300_000:
                    released.wait()
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def accept():
        with contextlib.suppress(OSError):
            while client := server.accept()[0]:
                remote = socket.create_connection(registry.reservation.getsockname())
                for ends in ((client, remote), (remote, client)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with server:
        yield f"127.0.0.1:{server.getsockname()[1]}", released
        released.set()
        server.shutdown(socket.SHUT_RDWR)


def test_a_killed_pull_leaves_nothing_and_two_at_once_download_once(heddle, registry, tmp_path):
    registry.push("slow:1", noise(1 << 20))
    with stalling_relay(registry) as (host, released):

        def start(log):
            with open(tmp_path / log, "w") as output:
                return heddle.start("toolchain", "install", f"{host}/slow:1", stdout=output, stderr=output)

        killed = start("killed")
        (left,) = wait_for(lambda: list(heddle.home.glob("images/drafts/*/layout/oci-put-blob*")), "the download")
        killed.kill()
        killed.wait()
        wait_for(lambda: not processes_naming(f"docker://{host}/"), "skopeo to end with its parent")
        assert not kept(heddle)

        first = start("first")
        wait_for(lambda: "Pulling" in (tmp_path / "first").read_text(), "the next pull")
        assert not left.exists()
        second = start("second")
        wait_for(lambda: "Waiting for another" in (tmp_path / "second").read_text(), "the second pull to wait")
        released.set()
        assert (first.wait(), second.wait()) == (0, 0)
    assert "Pulling" not in (tmp_path / "second").read_text()
    (image,) = kept(heddle)
    assert Path(image["root"], "noise").read_bytes() == noise(1 << 20)[0][1]
    assert not list(heddle.home.glob("images/drafts/*"))


def test_a_terminal_gets_progress_bars(heddle, registry):
    ours, theirs = pty.openpty()
    reference = registry.push("bar:1", {"a": ""}).reference
    assert heddle.start("toolchain", "install", reference, stdout=theirs, stderr=theirs).wait() == 0
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    for label in ("download", "unpack"):
        assert f"{label:20} [{'#' * 30}] 100%" in shown


def test_a_pull_removes_the_least_recently_used_images_past_the_size(heddle, registry):
    heddle.configure("retention: {images: {size: 2500K}}")
    a, b, c = (registry.push(f"lru:{name}", [entry(name, bytes(1 << 20))]) for name in "abc")
    for image in (a, b, a, c):
        pull(heddle, image.reference)
    assert {image["digest"] for image in kept(heddle)} == {a.digest, c.digest}


def test_missing_tools_are_named(heddle, registry, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("skopeo", "bwrap"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    heddle.environment["PATH"] = str(tmp_path / "bin")
    assert "umoci is not on PATH; install the packages" in refusal(heddle, f"{registry.host}/any:1", 3)
    assert "umoci is not on PATH, so" in heddle("doctor", status=None).stdout
