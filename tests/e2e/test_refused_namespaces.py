"""Where the kernel refuses bubblewrap its namespaces, Heddle gives the commands that mend it, and ships a profile."""

import json
import os
import re
import shutil
import subprocess

import pytest

from harness import PROGRAM, ROOT
from harness.namespaces import wrap_bubblewrap

APPARMOR = "apparmor_restrict_unprivileged_userns"
PARSER = shutil.which("apparmor_parser", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
needs_parser = pytest.mark.skipif(not PARSER, reason="the apparmor package is not installed")
# It has no name that AppArmor's syntax or a shell would leave alone.
ODD_FOLDER = """it's "[odd]" {a,b}* @{x} é"""


def parser_knows_user_namespaces():
    version = subprocess.check_output([PARSER, "--version"], text=True)
    return int(re.search(r"version (\d+)", version)[1]) >= 4


def parse(profile, *options):
    return subprocess.run([PARSER, "-QK", *options, profile], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def on_machine(heddle, tmp_path):
    """Run a command where /proc/sys/kernel has only these settings, and /etc/apparmor.d is a folder of the test's."""
    profiles = tmp_path / "apparmor.d"
    profiles.mkdir()
    if os.path.isdir("/etc/apparmor.d/abi"):
        shutil.copytree("/etc/apparmor.d/abi", profiles / "abi")

    def run(*command, container=False, **settings):
        line = [shutil.which("bwrap"), "--unshare-user", "--uid", "0", "--tmpfs", "/", "--tmpfs", "/etc"]
        for folder in [*os.scandir("/"), *os.scandir("/etc")]:
            if folder.name not in ("etc", "run", ".dockerenv", "apparmor.d"):
                line += ["--dev-bind-try", folder.path, folder.path]
        line += ["--bind", profiles, "/etc/apparmor.d", "--tmpfs", "/proc/sys/kernel", "--tmpfs", "/sys"]
        script = "".join(f"echo {value} > /proc/sys/kernel/{name}; " for name, value in settings.items())
        script += "touch /.dockerenv; " * container
        environment = {name: value for name, value in heddle.environment.items() if name != "container"}
        environment.pop("KUBERNETES_SERVICE_HOST", None)
        line += ["sh", "-c", script + 'exec "$@"', "-", *command]
        return subprocess.run(line, env=environment, capture_output=True, text=True, cwd=ROOT)

    run.profiles = profiles
    return run


@pytest.fixture
def refusing(heddle):
    wrap_bubblewrap(heddle, "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")


def commands_in(done):
    assert done.returncode == 3, done.stdout + done.stderr
    [finding] = json.loads(done.stdout)["findings"]
    return re.findall(r"`(.*?)`", finding["fix"])[:-1]


DOCTOR = ["doctor", "--check", "sandbox", "--json"]


def test_a_limit_of_no_user_namespaces_is_named_with_its_command(heddle):
    script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    command = ["unshare", "--map-root-user", "sh", "-c", script, "-", PROGRAM, *DOCTOR]
    done = subprocess.run(command, env=heddle.environment, capture_output=True, text=True)
    assert re.match(r"printf '%s\\n' user.max_user_namespaces=\d+ .*sudo sysctl -p ", commands_in(done)[0])


def test_each_cause_gets_its_own_commands(on_machine, refusing):
    [command] = commands_in(on_machine(PROGRAM, *DOCTOR, unprivileged_userns_clone=0, **{APPARMOR: 0}))
    assert " kernel.unprivileged_userns_clone=1 " in command
    docker, podman = commands_in(on_machine(PROGRAM, *DOCTOR, container=True))
    assert docker.startswith("docker run --security-opt seccomp=unconfined")
    assert podman.startswith("podman run")
    assert f" kernel.{APPARMOR}=0 " in commands_in(on_machine(PROGRAM, *DOCTOR, container=True, **{APPARMOR: 1}))[0]
    assert commands_in(on_machine(PROGRAM, *DOCTOR)) == ["unshare --user true"]


def test_the_commands_for_apparmor_write_a_profile_for_a_program_in_any_folder(on_machine, refusing, tmp_path):
    (tmp_path / ODD_FOLDER).mkdir()
    program = shutil.copy(PROGRAM, tmp_path / ODD_FOLDER / "heddle")
    [command] = commands_in(on_machine(program, *DOCTOR, **{APPARMOR: 1}))
    stand_ins = 'sudo() { "$@"; }; apparmor_parser() { echo "$@" >&2; }; '
    loaded = on_machine("bash", "-c", stand_ins + command).stderr
    [profile] = on_machine.profiles.glob("*.heddle")
    assert loaded == f"--replace /etc/apparmor.d/{profile.name}\n"
    assert commands_in(on_machine(program, *DOCTOR, **{APPARMOR: 1})) == [f"sudo apparmor_parser {loaded.strip()}"]

    assert install(on_machine, "install", tmp_path / ODD_FOLDER / "prefix").returncode == 0
    shipped = (tmp_path / ODD_FOLDER / "prefix/share/heddle/apparmor-profile").read_text()
    header = re.search(r"profile .* \{", profile.read_text().split("userns")[0])[0]
    assert header.replace('.heddle"', '.prefix.bin.heddle"').replace('/heddle"', '/prefix/bin/heddle"') in shipped
    if PARSER and parser_knows_user_namespaces():
        assert parse(profile, "--names") == f"{profile.name}\n"


def install(on_machine, action, prefix):
    return on_machine("daemon/packaging/install", action, "", prefix, prefix / "etc")


@needs_parser
def test_the_profile_is_installed_only_where_apparmor_can_parse_it(on_machine, tmp_path):
    done = install(on_machine, "install", tmp_path / "prefix")
    assert (done.returncode, done.stderr) == (0, "")
    profiles = list(on_machine.profiles.glob("*.heddle"))
    assert len(profiles) == parser_knows_user_namespaces()
    for profile in profiles:
        assert parse(profile, "--names") == f"{profile.name}\n"
        assert f'"{tmp_path}/prefix/bin/heddle" flags=(unconfined)' in profile.read_text()

    assert install(on_machine, "uninstall", tmp_path / "prefix").returncode == 0
    assert not list(on_machine.profiles.glob("*.heddle"))


@pytest.mark.parametrize("restricted", [0, 1])
def test_steps_do_not_inherit_what_the_profile_allows(on_machine, heddle, restricted):
    wrap_bubblewrap(heddle, 'echo "$@" >&2; exit 1')
    assert ("--disable-userns" in on_machine(PROGRAM, *DOCTOR, **{APPARMOR: restricted}).stdout) == restricted


def test_the_demo_says_so_before_it_installs_anything(on_machine, heddle, refusing, tmp_path):
    heddle.environment |= {"HEDDLE_PROGRAM": str(PROGRAM), "HEDDLE_DEMO_FOLDER": str(tmp_path / "demo")}
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/home").symlink_to(heddle.home)
    done = on_machine("examples/demo", **{APPARMOR: 1})
    assert done.returncode != 0
    assert "sudo apparmor_parser --replace" in done.stderr
    assert "installing" not in done.stderr
    assert not (tmp_path / "demo/histogram").exists()


def test_doctor_lists_its_checks_for_a_wrong_name(heddle):
    assert ", sandbox, " in heddle("doctor", "--check", "sandpit", status=2).stderr
