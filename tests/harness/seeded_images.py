"""Images made from this machine's own files, and put straight into a store. They need no registry and no network."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from harness.images import USUAL_PATH

REPOSITORY = "127.0.0.1:1/machine"
PACKAGES = ["bash", "coreutils", "dash", "g++", "grep", "libc-bin", "make", "sed"]
UNUSED = re.compile(r"/usr/share/(doc|man|info|locale)/|/lto-dump|-lto-dump|/lib[a-z]*san[._]")

KERNEL = 'extern "C" __global__ void twice(int *p) { *p *= 2; }\n'
# It uses the driver's API, which the test-only libcuda has too.
LAUNCHER = r"""
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

static void *driver = dlopen("libcuda.so.1", RTLD_NOW);

template <class... Arguments> void call(const char *name, Arguments... arguments)
{
    void *function = driver ? dlsym(driver, name) : nullptr;
    if (int status = function ? ((int (*)(Arguments...))function)(arguments...) : -1)
        printf("%s returned %d\n", name, status), exit(1);
}

int main()
{
    static char cubin[1 << 20];
    fread(cubin, 1, sizeof cubin, fopen("twice.cubin", "rb"));
    int device = 0, value = 21;
    void *context = nullptr, *module = nullptr, *kernel = nullptr, *memory = nullptr, *arguments[] = {&memory};
    call("cuInit", 0);
    call("cuDeviceGet", &device, 0);
    call("cuDevicePrimaryCtxRetain", &context, device);
    call("cuCtxSetCurrent", context);
    call("cuModuleLoadData", &module, cubin);
    call("cuModuleGetFunction", &kernel, module, "twice");
    call("cuMemAlloc_v2", &memory, sizeof value);
    call("cuMemcpyHtoD_v2", memory, &value, sizeof value);
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, (void *)0, arguments, (void *)0);
    call("cuMemcpyDtoH_v2", &value, memory, sizeof value);
    printf("value=%d\n", value);
}
"""


def with_dependencies(names):
    fields = "${db:Status-Status}\t${Package}\t${binary:Package}\t${Provides}\t${Pre-Depends},${Depends}\n"
    providers, needs = {}, {}
    for line in subprocess.check_output(["dpkg-query", "--show", f"--showformat={fields}"], text=True).splitlines():
        status, name, package, provides, depends = line.split("\t")
        if status == "installed":
            for provided in [name, *re.findall(r"(?:^|, )([\w.+-]+)", provides)]:
                providers.setdefault(provided, []).append(package)
            needs[package] = re.findall(r"(?:^|,) ?([\w.+-]+)", depends)
    found, wanted = set(), list(names)
    while wanted:
        for package in set(providers.get(wanted.pop(), [])) - found:
            found.add(package)
            wanted += needs[package]
    return sorted(found)


def copy_machine_root(root):
    """The files of the machine's shell, g++ and make, with no Python and no ccache."""
    for top in ("bin", "sbin", "lib", "lib64"):
        if os.path.islink(f"/{top}"):
            (root / os.readlink(f"/{top}").lstrip("/")).mkdir(parents=True)
            (root / top).symlink_to(os.readlink(f"/{top}"))
    listed = subprocess.check_output(["dpkg-query", "--listfiles", *with_dependencies(PACKAGES)], text=True)
    for path in map(Path, listed.splitlines()):
        if path.is_absolute() and os.path.lexists(path) and not UNUSED.search(str(path)):
            copy = root / path.parent.resolve().relative_to("/") / path.name
            if (path.is_symlink() or path.is_file()) and not os.path.lexists(copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, copy, follow_symlinks=False)
    for name in ("passwd", "group", "hosts", "resolv.conf"):
        (root / "etc" / name).write_text("")
    return root


class SeededImage:
    """A linked copy of `base`, kept as if it had been pulled. Files may be added to `root` until it is first used."""

    def __init__(self, store, base, name, files=None, env=None):
        digest = hashlib.sha256(name.encode()).hexdigest()
        self.reference = f"{REPOSITORY}@sha256:{digest}"
        entry = store / f"{'amd64' if platform.machine() == 'x86_64' else 'arm64'}-{digest}"
        self.root = entry / "root-1"
        (entry / "names").mkdir(parents=True)
        store.chmod(0o700)
        subprocess.run(["cp", "-al", base, self.root], check=True)
        variables = [f"{key}={value}" for key, value in ({"PATH": USUAL_PATH} | (env or {})).items()]
        record = {"root": self.root.name, "digest": f"sha256:{digest}", "environment": variables, "size": 1}
        (entry / "image.json").write_text(json.dumps(record))
        (entry / "names" / f"repository-{hashlib.sha256(REPOSITORY.encode()).hexdigest()}").write_text(REPOSITORY)
        for path, text in (files or {}).items():
            self.place(path).write_text(text)
            (self.root / path).chmod(0o755)

    def place(self, path):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        return self.root / path


def seed_with_broken_driver(heddle, base):
    """The reference of an image with a libcuda that has no function, on its library path and in its ld.so.conf."""
    files = {"etc/ld.so.conf.d/000-compat.conf": "/opt/compat\n"}
    image = SeededImage(heddle.home / "images", base, "compat", files, {"LD_LIBRARY_PATH": "/opt/compat"})
    library = image.place("opt/compat/libcuda.so.1")
    subprocess.run(["gcc", "-shared", "-Wl,-soname,libcuda.so.1", "-o", library, "-xc", os.devnull], check=True)
    return image.reference


def kernel_in_image(reference, sm, more_build="", more_test=""):
    """The files of a project that runs a kernel in the image."""
    recipe = {
        "matrix": {"sm": sm},
        "image": reference,
        "build": f"nvcc -cubin -arch=sm_{sm} twice.cu\ng++ -w -o launch launch.cpp -ldl\n{more_build}",
        "gpu_test": f"test ! -e /usr/bin/python3\n./launch\nLD_LIBRARY_PATH=lib ./launch\n{more_test}",
    }
    return {".heddle.yml": json.dumps(recipe), "twice.cu": KERNEL, "launch.cpp": LAUNCHER}
