"""A small conda channel in a folder."""

import hashlib
import io
import json
import tarfile


class Channel:
    def __init__(self, folder):
        self.folder, self.records = folder, {}
        self.url = folder.as_uri()
        (folder / "noarch").mkdir(parents=True)

    def add(self, name, version="1", build="0", depends=(), constrains=(), files=None):
        """By default the package holds share/NAME, with its version and build. Returns its archive."""
        index = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": "noarch"}
        index |= {"depends": list(depends), "constrains": list(constrains)}
        files = files or {f"share/{name}": f"{name} {version} {build}\n"}
        archive = self.folder / f"noarch/{name}-{version}-{build}.tar.bz2"
        with tarfile.open(archive, "w:bz2") as package:
            for path, text in ({"info/index.json": json.dumps(index), "info/files": "\n".join(files)} | files).items():
                entry = tarfile.TarInfo(path)
                entry.size, entry.mode = len(text), 0o755
                package.addfile(entry, io.BytesIO(text.encode()))
        self.records[archive.name] = index | {
            "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
            "size": archive.stat().st_size,
        }
        (self.folder / "noarch/repodata.json").write_text(json.dumps({"packages": self.records}))
        return archive

    def add_cuda_packages(self):
        """Tied to CUDA in the way of conda-forge. PyTorch has a CUDA build only for 12, and its newest has none."""
        for release in "12.9", "13.0":
            self.add("cuda-version", release, constrains=[f"__cuda >={release[:2]}"])
        self.add("nccl", "2.30", "h12", ["cuda-version >=12,<13"])
        self.add("nccl", "2.29", "h13", ["cuda-version >=13,<14"])
        for version in "2.8", "2.10":
            self.add("pytorch", version, "cuda129_mkl", ["__cuda", "cuda-version >=12.9,<13"])
        for version in "2.8", "2.10", "2.11":
            self.add("pytorch", version, "cpu_mkl")
        self.add("lightning", depends=["pytorch"])
        self.add("eigen")
        return self
