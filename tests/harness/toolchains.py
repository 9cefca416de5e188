"""A Heddle with toolchains of its own, and a loopback mirror of NVIDIA's archives packed from a real toolkit."""

import hashlib
import http.server
import io
import json
import shutil
import socket
import subprocess
import tarfile
import threading
from pathlib import Path

from harness import CACHE, CLANG, CROSS_GCC, OTHER_GCC, reserve_port
from harness.program import NO_LINKS, SHARED_TOOLCHAINS, Heddle, cache_lock
from harness.repository import KERNEL

# As NVIDIA's own packages have it; conda's expects conda's layout.
PROFILE = b"""TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)"
"""


def private_heddle(home, mirror=None, settings=""):
    """It starts with no toolchains, and takes NVIDIA's archives from the mirror or else from an empty folder."""
    heddle = Heddle(home, toolchains=home / "toolchains")
    heddle.shelf = home / "toolchains"
    heddle.configure(f"toolchains: {{nvidia_mirror: '{mirror or (home / 'no-mirror').as_uri()}', {settings}}}\n")
    return heddle


def install_fallbacks(heddle, folder):
    """Those that this machine needs for the compilers that tests use with CUDA 12, once for all tests."""
    heddle.need("cuda-12.9")
    recipe = folder / "fallbacks.yml"
    rows = ", ".join(f"{{compiler: {name}}}" for name in ("gcc-12", f"gcc-{OTHER_GCC}", f"clang-{CLANG}"))
    rows += f", {{compiler: gcc-{CROSS_GCC}, cpu: aarch64}}"
    recipe.write_text(f"matrix: {{cuda: 12.9, sm: 80}}\ninclude: [{rows}]\nbuild: make\n")
    with cache_lock():
        heddle("toolchain", "install", "--recipe", recipe, cwd=folder, env=NO_LINKS)


def borrow_fallbacks(own):
    """Lets a private Heddle use the shared ones, and the answers of the probes that found them to be needed.

    An answer is kept under the stamps of the files that it is about, so a test's own toolkit is still probed.
    """
    (own.shelf / "cache").mkdir(parents=True, exist_ok=True)
    if not (probes := own.shelf / "cache/probes").exists():
        probes.symlink_to(SHARED_TOOLCHAINS / "cache/probes")
    for slot in SHARED_TOOLCHAINS.glob("fallback-*"):
        (own.shelf / slot.name).symlink_to(slot.resolve())
    return own


def listed(heddle, name, cpu="x86_64"):
    items = heddle.json("toolchain", "list")["items"]
    return next((item for item in items if item["name"] == name and cpu in item["cpus"]), None)


def shared_toolkit(heddle, name):
    """The folder of a real toolkit, which the test must leave as it is."""
    heddle.need(name)
    return Path(listed(heddle, name)["root"])


def linked_copy(root, copy):
    """A copy whose files may be removed or replaced, but not written.

    They are links into a twin of the toolkit. A new link changes a file's stamp, and the compiler cache keeps nothing
    of a compile whose headers change while another test runs it.
    """
    root = Path(root).resolve()
    twin = CACHE / "twins" / f"{root.name}-{root.stat().st_mtime_ns}"
    with cache_lock():
        if not twin.exists():
            shutil.rmtree(draft := twin.with_name("draft"), ignore_errors=True)
            shutil.copytree(root, draft, symlinks=True).rename(twin)
    if subprocess.run(["cp", "-al", twin, copy], capture_output=True).returncode:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(root, copy, symlinks=True)
    (copy / ".heddle.json").unlink(missing_ok=True)
    return copy


def kernel_project(repository, recipe):
    repository.commit({"main.cu": KERNEL, ".heddle.yml": f"{recipe}\nbuild: nvcc $NVCC_GENCODE -o app main.cu\n"})
    return repository


def is_borrowed(slot):
    return slot.resolve().is_relative_to(SHARED_TOOLCHAINS.resolve()) and slot.name.startswith("fallback-")


def assert_untouched(heddle):
    assert [
        path.name for path in heddle.shelf.glob("*/*") if path.parent.name != "cache" and not is_borrowed(path.parent)
    ] == []
    assert [path.name for path in heddle.shelf.iterdir() if path.is_symlink() and not is_borrowed(path)] == []


def pack(folder, manifest, component, platform, entries, compression="xz"):
    """Add an archive to the folder and the manifest. An entry is a path to copy, or bytes."""
    top = f"{component}-{platform}-1.0-archive"
    path = folder / component / platform / f"{top}.tar.{compression}".rstrip(".")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, f"w:{compression}", **({"preset": 0} if compression else {})) as archive:
        for name, source in entries.items():
            if isinstance(source, bytes):
                entry = tarfile.TarInfo(f"{top}/{name}")
                entry.size = len(source)
                archive.addfile(entry, io.BytesIO(source))
            else:
                archive.add(source, f"{top}/{name}")
    manifest.setdefault(component, {"version": "1.0", "license": "CUDA Toolkit"})[platform] = {
        "relative_path": str(path.relative_to(folder)),
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
        "size": str(path.stat().st_size),
    }


def pack_toolkit(root, folder):
    """Return the manifest. The compiler is left uncompressed, for speed; the Arm runtime is a stand-in."""
    manifest = {"release_date": "2024-04-03", "release_label": "12.4.1"}
    target = root / "targets/x86_64-linux"
    programs = {
        f"bin/{name}": root / "bin" / name for name in ("nvcc", "ptxas", "nvlink", "fatbinary", "cudafe++", "crt")
    }
    programs |= {"bin/nvcc.profile": PROFILE, "nvvm/bin": root / "nvvm/bin", "nvvm/libdevice": root / "nvvm/libdevice"}
    headers = {
        f"include/{path.name}": path for path in (target / "include").iterdir() if path.suffix or path.name == "nv"
    }
    libraries = {f"lib/{path.name}": path for path in target.glob("lib/libcuda*")}
    pack(folder, manifest, "cuda_nvcc", "linux-x86_64", programs | {"include/crt": target / "include/crt"}, "")
    pack(folder, manifest, "cuda_cudart", "linux-x86_64", headers | libraries)
    pack(
        folder,
        manifest,
        "cuda_cudart",
        "linux-sbsa",
        {"include/cuda.h": b"Arm", "lib/libcudart_static.a": b"!<arch>\n"},
    )
    pack(folder, manifest, "cuda_nvml_dev", "linux-x86_64", {"include/nvml.h": b"\n"})
    manifest["cuda_nvml_dev"]["linux-x86_64"] = {"cuda12": manifest["cuda_nvml_dev"]["linux-x86_64"]}
    return manifest


class Mirror(http.server.ThreadingHTTPServer):
    """Serves the folder, and `manifests` by version. A request for an archive waits while `open` is clear."""

    def __init__(self, folder, manifests):
        self.manifests, self.requests, self.open = manifests, [], threading.Event()
        self.open.set()
        with reserve_port() as holder:
            super().__init__(holder.getsockname(), lambda *arguments: MirrorHandler(*arguments, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def archives_served(self):
        return [path for path in self.requests if ".tar" in path]

    def handle_error(self, *_):
        """Clients that are killed on purpose leave broken pipes."""

    def stop(self):
        self.open.set()
        self.shutdown()
        self.server_close()

    def refuse_connections(self):
        """And keep the port, which another test's server could otherwise get."""
        self.shutdown()
        self.socket.shutdown(socket.SHUT_RDWR)


class MirrorHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        manifest = self.server.manifests.get(self.path.removeprefix("/redistrib_").removesuffix(".json"))
        if manifest is None:
            if ".tar" in self.path:
                self.server.open.wait()
            return super().do_GET()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(manifest if isinstance(manifest, bytes) else json.dumps(manifest).encode())

    def log_message(self, *_):
        pass
