"""The files and the .git folder that a cell gets, beside what git itself would write."""

import random
import subprocess

import pytest

from harness.checkouts import CLEAN, build_error, build_log, recipe, run
from harness.program import log_of
from harness.repository import script_recipe

LIST = (
    "export LC_ALL=C; find . -name .git -prune -o -printf '%p %y %m %l\\n' | sort\n"
    "find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 md5sum"
)
# Around the sizes at which an object's form changes.
SIZES = (0, 15, 16, 2047, 2048, 32767, 32768, 65535, 65536, 2 * 65535, 300_000)


@pytest.mark.parametrize(
    "attributes",
    [
        {".gitattributes": "* text=auto\n*.bat eol=crlf\n", "a/.gitattributes": "\t/b/id.c  ident\n"},
        {".gitattributes": "[attr]dos text eol=crlf\na/** dos\n"},
    ],
    ids=["patterns", "macro"],
)
def test_a_cell_has_the_files_that_git_writes_and_a_sound_repository(heddle, repository, tmp_path, attributes):
    noise = random.Random(1)
    repository.commit({"gone": noise.randbytes(40_000)})
    (repository.path / "gone").unlink()
    repository.write({f"data/{size}": b"\0"[:size] + noise.randbytes(size)[1:] for size in SIZES})
    repository.write({name: "$Id$\ntwo\n" for name in ("run.bat", "a/b/id.c", "a/b.c", "a/b/ä *", "a.c")})
    (repository.path / "a.c").chmod(0o755)
    (repository.path / "link").symlink_to("a/b")
    script = f"{CLEAN}\ngit fsck --strict\ngit verify-pack .git/objects/pack/*.idx\ngit diff HEAD^ >/dev/null\n{LIST}"
    repository.commit(attributes | recipe(script))
    subprocess.run(["git", "clone", "--quiet", repository, tmp_path / "clone"], check=True, umask=0o022)
    wanted = subprocess.check_output(LIST, shell=True, cwd=tmp_path / "clone", text=True).splitlines()
    assert any(b"\r\n" in (tmp_path / "clone" / name).read_bytes() for name in ("run.bat", "a/b.c"))

    _, log = run(heddle, repository, "--rev", "main")
    assert log[log.index(wanted[0]) :][: len(wanted)] == wanted


def test_the_git_folder_does_not_depend_on_how_the_original_is_packed(heddle, repository):
    text = "".join(f"line {number}\n" for number in range(500))
    repository.commit({"file": text})
    repository.commit(recipe("echo sum $(cat .git/index .git/objects/pack/* | md5sum)") | {"file": text + "more\n"})
    sums = []
    for _ in range(2):
        sums += [line for line in run(heddle, repository, "--rev", "main", "--no-cache")[1] if line.startswith("sum ")]
        repository.git("gc", "--quiet", "--aggressive")
    assert sums == sums[:1] * 2


def test_a_damaged_tree_writes_nothing_outside_the_checkout(daemon, repository, tmp_path):
    def store(kind, content):
        (tmp_path / "object").write_bytes(content)
        return repository.git("hash-object", "--literally", "-w", "-t", kind, tmp_path / "object")

    def tree(*entries):
        return store("tree", b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(id) for mode, name, id in entries))

    outside = tmp_path / "outside"
    outside.mkdir()
    repository.commit(recipe("true"))
    daemon.add_project("p", repository)
    assert build_log(daemon)
    file, link = store("blob", b"text"), store("blob", bytes(outside))
    folder = tree((100644, "file", file))
    for entries, cause in [
        ([(120000, "a", link), (40000, "a", folder)], "cannot check out a/file"),
        ([(120000, "a", link), (100644, "a/file", file)], "invalid path a/file"),
        ([(40000, "..", folder)], "invalid path"),
        ([(100644, "../file", file)], "invalid path"),
        ([(40000, ".GIT", folder)], "invalid path"),
        ([(120000, ".gitmodules", link)], ".gitmodules"),
        ([(100644, "a", folder)], "a names a tree"),
    ]:
        repository.git("update-ref", "refs/heads/main", repository.git("commit-tree", "-m", "Bad", tree(*entries)))
        assert cause in build_error(daemon)
    assert not any(outside.iterdir())


def test_cells_of_a_large_checkout_get_the_unchanged_files_of_earlier_ones_and_nothing_else(heddle, repository):
    script = f"""{CLEAN}
        test ! -e ~/note -a -z "$(find . -name .git -prune -o -newer .git/index -print)"
        echo sum $({{ {LIST}; }} | md5sum) born $(stat -c %i/%w still/0)
        perl -e 'rename "moved", "new" or die $!'
        echo changed >edited/0; touch -r edited/1 edited/0 ~/note
        git tag cell"""
    files = {f"{folder}/{number}": str(number) for folder in ("still", "moved", "edited") for number in range(200)}
    repository.commit(files | {".heddle.yml": script_recipe(script, "matrix: {vars: {n: [1, 2, 3]}}")})
    cells = heddle.json("run", repository, "--slots", 1)["cells"]
    seen = [line for cell in cells for line in log_of(cell).splitlines() if line.startswith("sum ")]
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", heddle.home], text=True).strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs"):
        seen = [line.partition("born")[0] for line in seen]
    assert seen == seen[:1] * 3
