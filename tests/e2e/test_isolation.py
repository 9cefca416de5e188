"""What a daemon keeps from the projects that it builds, when it runs as the tests' user and as an unprivileged one."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import NEW_GLIBC, PROGRAM, wait_for
from harness.checkouts import add_submodule, build_error, build_log, make_project, recipe
from harness.daemon import Daemon
from harness.daemon_helpers import wait_for_output
from harness.git_http import HttpServer
from harness.program import Heddle
from harness.repository import KERNEL, script_recipe
from harness.toolchains import linked_copy, shared_toolkit

# As a pattern it finds the private text, and not the recipe that holds the pattern.
PRIVATE, SEARCH = "not-for-steps", "not-for-step[s]"
STEPS = ("fetch", "build", "test")
LOGIN = {"username": "ci", "password": PRIVATE}


class HeddleAs(Heddle):
    """Runs as the user, with a folder of their own as $HOME."""

    def __init__(self, user, folder):
        super().__init__(folder / "heddle", toolchains=folder / "heddle/toolchains")
        self.user, self.folder = user, folder
        self.environment |= {"HOME": str(folder), "OPERATORS_TOKEN": PRIVATE}
        self.options = {"executable": shutil.copy(PROGRAM, folder / "program"), "cwd": folder}
        if user.pw_uid != os.geteuid():
            self.options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    def start(self, *arguments, **options):
        return super().start(*arguments, **self.options, **options)

    def __call__(self, *arguments, **options):
        return super().__call__(*arguments, **self.options, **options)


@pytest.fixture(scope="module", params=["own", "nobody"] if os.geteuid() == 0 else ["own"])
def operator(request, tmp_path_factory):
    """Its toolkit is in $HOME/.local, where the user may write, and its home lies inside that."""
    user = pwd.getpwuid(os.geteuid()) if request.param == "own" else pwd.getpwnam(request.param)
    toolkit = shared_toolkit(Heddle(tmp_path_factory.mktemp("home")), "cuda-12.9")
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (linked_copy(toolkit, folder / ".local") / "share/heddle").mkdir(parents=True)
        (folder / "heddle").symlink_to(".local/share/heddle")
        (folder / ".netrc").write_text(PRIVATE)
        heddle = HeddleAs(user, folder)
        for path, _, _ in os.walk(folder):
            os.chown(path, user.pw_uid, user.pw_gid)
        heddle("toolchain", "add", folder / ".local")
        if NEW_GLIBC:
            heddle("toolchain", "install", f"gcc-{subprocess.getoutput('cc -dumpversion')}", "--fallback")
        yield heddle


@pytest.fixture(scope="module")
def daemon(operator):
    started = Daemon(operator, "--slots", 2)
    yield started
    started.stop()


@pytest.fixture
def server(tmp_path, daemon):
    with HttpServer(tmp_path) as started:
        yield started
    for build in daemon.get("builds")["items"]:
        daemon.request("POST", f"builds/{build['id']}/cancel")
        daemon.wait(build)
    for project in daemon.get("projects")["items"]:
        daemon.call("DELETE", f"projects/{project['name']}", status=204)


@pytest.fixture
def project(tmp_path, daemon, server):
    daemon.add_project("p", f"{server.url}/project")
    return make_project(tmp_path / "project")


@pytest.fixture
def neighbour(tmp_path, daemon, server):
    """A private project, on a server of its own, that has been built."""
    other = make_project(tmp_path / "other", word=PRIVATE)
    other.commit({".heddle.yml": script_recipe("cat word", "artifacts: [word]")})
    with HttpServer(tmp_path, f"ci:{PRIVATE}") as private:
        other.url, other.head = f"{private.url}/other", other.git("rev-parse", "HEAD")
        daemon.add_project("other", other.url, credentials=LOGIN)
        assert PRIVATE in build_log(daemon, project="other")
        private.requests.clear()
        other.server = private
        yield other


def mirror_of(daemon, project):
    """Those of the earlier tests' projects may still be on their way out."""
    [mirror] = daemon.heddle.home.glob(f"mirrors/{daemon.get(f'projects/{project}')['id']}/*.git")
    return mirror


def in_every_step(script):
    script = "".join(f"  {line}\n" for line in script.splitlines())
    return {".heddle.yml": "matrix: {cuda: 12.9}\nverify: false\n" + "".join(f"{step}: |\n{script}" for step in STEPS)}


def test_no_step_can_read_the_daemons_files_the_operators_or_another_projects(operator, daemon, project, neighbour):
    neighbour.commit(recipe("for own in /tmp ~ /opt/heddle/cache; do cp word $own; done; echo waiting; sleep 600"))
    running = daemon.trigger("other")
    wait_for_output(daemon, running, "waiting\n")
    script = f"""\
test ! -e {operator.folder}
find / -path /usr -prune -o -path /proc -prune -o -print > /tmp/seen 2>/dev/null || true
grep -q /bin/ptxas /tmp/seen
if grep -E 'heddle[.]db|admin[.]token|[.]netrc|/mirrors/|/artifacts/|/etc/shadow' /tmp/seen; then exit 1; fi
if grep -qras '{SEARCH}' /src /home /tmp /etc /opt/heddle/{{cache,toolkit/share}} /proc/[0-9]*/environ; then exit 1; fi
if grep -qa 'slee[p]' /proc/[0-9]*/cmdline; then exit 1; fi
echo descriptors $(sh -c 'ls /proc/$$/fd')"""
    project.commit(in_every_step(script))

    assert build_log(daemon).count("descriptors 0 1 2") == len(STEPS)
    assert daemon.get(f"builds/{running['id']}")["state"] == "running"


def test_a_step_can_write_only_to_its_own_folders(daemon, project):
    script = """\
find / -path /usr/share -prune -o -path /proc -prune -o -maxdepth 4 -type d -writable -print > /tmp/open || true
grep -qx /src /tmp/open
if grep -E '^/(usr|sys/devices/system/cpu|opt/heddle/toolkit/(bin|lib|nvvm|targets))' /tmp/open; then exit 1; fi
test ! -w /usr/local/cuda/bin/ptxas -a ! -w /usr/local/cuda/bin/nvcc -a ! -w /opt/heddle/bin/cc
test ! -w /proc/sys/kernel/core_pattern -a ! -w /proc/sysrq-trigger
grep -E '^(CapEff|NoNewPrivs)' /proc/self/status | tr -d '\\t'"""
    project.commit(in_every_step(script))

    log = build_log(daemon)

    assert log.count("CapEff:0000000000000000") == log.count("NoNewPrivs:1") == len(STEPS)


def test_a_step_that_ruins_its_checkout_leaves_the_mirror_whole(operator, daemon, project):
    ruin = "chmod -R u+w .git; find .git -type f -exec truncate --size=0 {} +; chmod -R a-w ."
    project.commit({".heddle.yml": script_recipe("echo says $(cat word)", f"fetch: git fsck && ({ruin})")})

    assert "says one" in build_log(daemon)
    assert "says one" in build_log(daemon)

    subprocess.run(["git", "--git-dir", mirror_of(daemon, "p"), "fsck"], check=True)
    wait_for(lambda: not list(operator.home.glob("work/*")), "the workspaces to be removed")


def test_only_fetch_has_a_network_and_the_daemon_does_not_trust_it(daemon, project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        unreachable = f"if echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}; then exit 1; fi"
        interfaces = "echo interfaces $(tail -n +3 /proc/net/dev | cut -d ':' -f1)"
        fetch = f"curl -s --noproxy '*' -o /dev/null -w 'status %{{http_code}}\\n' {daemon.url}/api/v1/projects/p"
        more = f"fetch: {fetch}\ntest: {unreachable}; {interfaces}"
        project.commit({".heddle.yml": script_recipe(f"{unreachable}; {interfaces}", more)})

        log = build_log(daemon)

    assert "status 401" in log
    assert log.count("interfaces lo") == 2


@pytest.mark.parametrize("key", ["artifacts: [link]", "test: {run: 'ln -f link new.xml', reports: [new.xml]}"])
def test_a_link_does_not_make_the_daemon_read_for_a_step(operator, daemon, project, key):
    project.commit({".heddle.yml": script_recipe(f"ln -s {operator.folder}/.netrc link", key)})

    cell = daemon.build("p")["cells"][0]

    assert cell["state"] in ("failed", "error")
    assert not cell["artifacts"]
    assert "leads out of the checkout" in cell["reason"], daemon.log(cell)
    assert PRIVATE not in daemon.log(cell)


def test_a_submodule_gets_neither_another_projects_credentials_nor_its_mirror(daemon, project, neighbour):
    add_submodule(project, "taken", neighbour.url, neighbour.head)
    assert "the server wants a login" in build_error(daemon)

    add_submodule(project, "taken", mirror_of(daemon, "other"), neighbour.head)
    assert "is a path on the build machine" in build_error(daemon)
    assert not neighbour.server.logins


@pytest.mark.parametrize("name", [".gitmodules", ".lfsconfig"])
def test_a_repositorys_settings_cannot_include_the_servers(operator, daemon, project, neighbour, name):
    url = neighbour.url.replace("://", f"://ci:{PRIVATE}@")
    (operator.folder / "settings").write_text(f'[submodule "taken"]\nurl = {url}\n[lfs]\nurl = {url}\n')
    include = f"[include]\npath = {operator.folder}/settings\n"
    if name == ".gitmodules":
        add_submodule(project, "taken", "../absent", neighbour.head)
        project.commit({name: f'[submodule "taken"]\npath = taken\n{include}'})
    else:
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'12' * 32}\nsize 9\n"
        project.commit({name: include, "weights": pointer})

    assert f"{name} includes another file" in build_error(daemon)
    assert not neighbour.server.logins


def test_a_project_on_this_machine_can_name_only_its_neighbours(operator, daemon, neighbour):
    local = make_project(operator.folder / "local", "echo says $(cat taken/word)")
    beside = make_project(operator.folder / "beside", word="beside")
    daemon.add_project("p", local)
    add_submodule(local, "taken", "../beside", beside.git("rev-parse", "HEAD"))
    assert "says beside" in build_log(daemon)

    for place in (neighbour.path, mirror_of(daemon, "other")):
        add_submodule(local, "taken", place, neighbour.head)
        assert "beside the project, and not in Heddle's home" in build_error(daemon)


def test_a_kernel_is_built_and_only_the_user_can_read_what_the_daemon_keeps(operator, daemon, project):
    project.commit({".heddle.yml": "matrix: {cuda: 12.9}\nbuild: nvcc $NVCC_GENCODE -c k.cu", "k.cu": KERNEL})

    assert daemon.build("p")["cells"][0]["evidence"] == "compiled"

    assert Path(f"/proc/{daemon.process.pid}").stat().st_uid == operator.user.pw_uid
    kept = [path for path in operator.home.iterdir() if path.name not in ("config.yml", "toolchains")]
    assert [path.name for path in kept if path.stat().st_mode & 0o077] == []
