"""A real Gitea on loopback, with two accounts."""

import base64
import getpass
import json
import os
import subprocess
import urllib.error
import urllib.request

from harness import CACHE, reserve_port, wait_for
from harness.daemon import OPENER

PROGRAM = CACHE / "gitea/bin/gitea"
PASSWORD = "password-of-the-tests"
SETTINGS = """
RUN_USER = {user}
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 120000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 120
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, folder):
        assert PROGRAM.exists(), f"{PROGRAM} is missing; `make deps` installs it"
        self.reservation = reserve_port()
        port = self.reservation.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "app.ini").write_text(SETTINGS.format(user=getpass.getuser(), folder=folder, port=port))
        self.command = [PROGRAM, "--config", folder / "app.ini"]
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": getpass.getuser()}

    def __enter__(self):
        with open(self.folder / "output.log", "w") as output:
            self.process = subprocess.Popen([*self.command, "web"], env=self.environment, stdout=output, stderr=output)
        try:
            wait_for(self._answers, "Gitea to listen")
            for name in ("owner", "outsider"):
                options = ["--username", name, "--password", PASSWORD, "--email", f"{name}@heddle.invalid"]
                command = [*self.command, "admin", "user", "create", *options, "--must-change-password=false"]
                subprocess.run(command, env=self.environment, check=True, capture_output=True)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.reservation.close()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "output.log").read_text()
        try:
            return OPENER.open(f"{self.url}/api/v1/version", timeout=60).read()
        except OSError:
            return False

    def _read(self, method, url, body, user):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, headers, method=method)
        try:
            with OPENER.open(request, timeout=120) as reply:
                return reply.read().decode()
        except urllib.error.HTTPError as refusal:
            raise AssertionError(f"{method} {url}: {refusal.status} {refusal.read()}") from None

    def call(self, method, path, body=None, user="owner"):
        return json.loads(self._read(method, f"{self.url}/api/v1/{path}", body, user) or "null")

    def page(self, url, body=None):
        return self._read("POST" if body else "GET", url, body, "owner")

    def push_url(self, user, repository):
        return self.url.replace("://", f"://{user}:{PASSWORD}@") + f"/{user}/{repository}.git"

    def wait_for_status(self, repo, commit, state):
        def latest():
            statuses = self.call("GET", f"repos/{repo}/commits/{commit}/status")["statuses"] or []
            assert len(statuses) <= 1
            return next((status for status in statuses if status["status"] == state), None)

        return wait_for(latest, f"the status {state} on {commit}")
