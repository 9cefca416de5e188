"""Stand-ins for what cannot run here: the webhooks that forges send, and GitHub's and GitLab's APIs."""

import hmac
import itertools
import json
import re
import threading
import time
import urllib.parse
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import wait_for
from harness.repository import script_recipe

SECRET = "what the forge and the daemon share"
TOKEN = "status-token-0123456789"
ZEROS = "0" * 40
FOREVER = "echo started; sleep 1000"
BREAKS_IN_TWO = 'test $HEDDLE_VAR_STD = 17 || ! echo "a.cu:3:10: fatal error: span: No such file or directory"'
STANDARDS = "matrix: {vars: {std: [17, 20, 23]}}"


def sign(body, secret=SECRET):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def push(commit, ref="refs/heads/main", message="Change", before=ZEROS):
    return {"ref": ref, "before": before, "after": commit, "head_commit": {"id": commit, "message": message}}


def pull_request(commit, action="opened", fork=False, number=7, **more):
    head = {"sha": commit, "ref": "main", "repo": {"id": 2 if fork else 1}}
    details = {"title": "Faster", "head": head, "base": {"ref": "main", "repo": {"id": 1}}, **more}
    return {"action": action, "number": number, "pull_request": details, "sender": {"login": "contributor"}}


def merge_request(commit, action="open", fork=False, **more):
    details = {"iid": 7, "action": action, "last_commit": {"id": commit}, "target_branch": "main", **more}
    return {"object_attributes": details | {"source_project_id": 2 if fork else 1, "target_project_id": 1}}


class Hooked:
    """A project with a forge, and that forge's side of its webhook."""

    def __init__(self, daemon, url, name="p", project=None, **forge):
        self.daemon, self.name, self.forge = daemon, name, {"type": "github", "secret": SECRET} | forge
        daemon.add_project(name, url, forge=self.forge, **(project or {}))

    def headers(self, event, body, delivery=None):
        delivery = delivery or str(uuid.uuid4())
        if self.forge["type"] == "gitlab":
            return {"X-Gitlab-Event": event, "X-Gitlab-Token": SECRET, "Idempotency-Key": delivery}
        return {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={sign(body)}", "X-GitHub-Delivery": delivery}

    def post(self, body, headers):
        return self.daemon.request("POST", f"/hooks/{self.name}", body, token=None, headers=headers)

    def send(self, event, body, delivery=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        reply = self.post(body, self.headers(event, body, delivery))
        assert reply.status == 202, reply.text
        return reply.json

    def build_of(self, delivery):
        return self.daemon.get(f"builds/{delivery['build']}")

    def wait(self, delivery):
        assert delivery["result"] == "started", delivery
        return self.daemon.wait({"id": delivery["build"]})

    def approve(self, commit):
        """Open a fork's pull request, and return its build once that has been approved and has finished."""
        delivery = self.send("pull_request", pull_request(commit, fork=True))
        self.daemon.call("POST", f"builds/{delivery['build']}/approve", status=202)
        return self.wait(delivery)

    def change(self, **forge):
        return self.daemon.call("PATCH", f"projects/{self.name}", {"forge": forge})

    def list(self, what):
        return self.daemon.get(f"projects/{self.name}/{what}?limit=500")["items"]

    def wait_until_sent(self):
        wait_for(lambda: all(message["state"] != "waiting" for message in self.list("outbox")), "the outbox to empty")

    def badge(self):
        return re.search("passing|failing|unknown", self.daemon.request("GET", f"projects/{self.name}/badge.svg").text)[
            0
        ]

    def builds(self):
        return self.daemon.get(f"builds?project={self.name}&limit=500")["items"]


def commit_script(repository, script="true", more="", message="Change"):
    return repository.commit({".heddle.yml": script_recipe(script, more)}, message)


def commit_to_pull_request(repository, files, ref="refs/pull/7/head"):
    """A commit that only the pull request's ref leads to, as a forge keeps a fork's."""
    repository.git("checkout", "--quiet", "--detach")
    commit = repository.commit(files, str(uuid.uuid4()))
    repository.git("update-ref", ref, commit)
    repository.git("checkout", "--quiet", "main")
    return commit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        self.server.arrivals.append(time.time())
        self.server.gate.wait()
        planned = self.server.refusals.pop(0) if self.server.refusals else None
        status, message, headers = planned or self.server.take(self, body)
        if not status:
            self.close_connection = True
            return
        answer = json.dumps({"message": message} if isinstance(message, str) else message).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(answer)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_PUT = do_PATCH = do_POST


class Receiver(ThreadingHTTPServer):
    """Takes any JSON. It has its port from the start, and refuses connections until `come_up`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.taken, self.arrivals, self.offences = [], [], []
        self.refusals = []  # (status, message, headers) for the next requests
        self.gate = threading.Event()  # while it is clear, requests hang
        self.gate.set()
        self.thread = None

    def come_up(self):
        self.server_activate()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02], daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        if self.thread:
            self.shutdown()
        self.server_close()
        assert not self.offences

    def handle_error(self, *_):
        """The daemon may hang up on a request that it no longer waits for."""

    def offend(self, status, message):
        self.offences.append(message)
        return status, message, {}

    def take(self, _request, body):
        self.taken.append(body)
        return 200, "ok", {}


class ForgeApi(Receiver):
    """Statuses, and the comments of pull request 7."""

    def __init__(self):
        super().__init__()
        self.comments, self.comment_ids = [], itertools.count(1)
        self.may_comment = True
        self.after_commenting = None  # called in place of the answer to a new comment

    def settings(self):
        return {"type": self.type, "api_url": self.url, "repo": self.repo, "token": TOKEN}

    def statuses(self, commit):
        return [status for status in self.taken if status["commit"] == commit]

    def wait_for(self, commit, state):
        def latest():
            return next((status for status in self.statuses(commit)[-1:] if status["state"] == state), None)

        return wait_for(latest, f"the status {state}")

    def add_comment(self, text, author):
        self.comments.append({"id": next(self.comment_ids), "body": text, "author": author})

    def own_comments(self):
        return [comment for comment in self.comments if comment["author"] == "heddle"]

    def wait_for_comment(self, words):
        wait_for(lambda: any(words in comment["body"] for comment in self.own_comments()), f"a comment with {words}")
        (comment,) = self.own_comments()
        return dict(comment)

    def take_comment(self, request, body):
        path, _, query = request.path.partition("?")
        if not self.may_comment:
            return 403, "Resource not accessible by personal access token", {}
        if body and (refusal := self.check_comment(body["body"])):
            return refusal
        if (request.command, path) == ("GET", self.thread_path):
            asked = dict(urllib.parse.parse_qsl(query))
            size, page = min(int(asked.get("per_page", 20)), 100), int(asked.get("page", 1))
            newest_first = self.type == "gitlab" and asked.get("sort") != "asc"
            return 200, self.comments[:: -1 if newest_first else 1][size * (page - 1) : size * page], {}
        if (request.command, path) == ("POST", self.thread_path):
            self.add_comment(body["body"], "heddle")
            if instead := self.after_commenting:
                self.after_commenting = None
                instead()
                return None, None, {}
            return 201, self.comments[-1], {}
        if not (found := re.fullmatch(self.edit_request, f"{request.command} {path}")):
            return self.offend(404, path)
        comment = next((comment for comment in self.comments if comment["id"] == int(found[1])), None)
        if not comment:
            return 404, "Not Found", {}
        if comment["author"] != "heddle":
            return self.offend(403, "another user's comment")
        comment["body"] = body["body"]
        return 200, comment, {}


class GitHub(ForgeApi):
    type, repo = "github", "lab/solver"
    thread_path = "/repos/lab/solver/issues/7/comments"
    edit_request = r"PATCH /repos/lab/solver/issues/comments/(\d+)"
    most_statuses = 1000

    def check_comment(self, text):
        return len(text) > 65536 and self.offend(422, "Body is too long")

    def take(self, request, body):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, "Bad credentials", {}
        if not request.headers["User-Agent"]:
            return self.offend(403, "no User-Agent")
        too_soon = len(self.arrivals) > 1 and self.arrivals[-1] - self.arrivals[-2] < 0.99
        if too_soon or sum(self.arrivals[-1] - arrival < 3600 for arrival in self.arrivals) > 500:
            return self.offend(403, "secondary rate limit")
        if not (found := re.fullmatch(r"/repos/lab/solver/statuses/([0-9a-f]{40})", request.path)):
            return self.take_comment(request, body)
        if body["state"] not in ("pending", "success", "failure", "error"):
            return self.offend(422, body["state"])
        if len(body["description"]) > 140 or max(map(ord, body["description"])) > 0xFFFF:
            return self.offend(422, body["description"])
        if len(self.statuses(found[1])) >= self.most_statuses:
            errors = [{"code": "custom", "message": "This SHA and context has reached the maximum number of statuses."}]
            return 422, {"message": "Validation Failed", "errors": errors}, {}
        self.taken.append(body | {"commit": found[1]})
        return 201, "created", {}


class GitLab(ForgeApi):
    """Project 2 is a fork."""

    type, repo = "gitlab", "lab/gpu/solver"
    thread_path = "/api/v4/projects/lab%2Fgpu%2Fsolver/merge_requests/7/notes"
    edit_request = rf"PUT {thread_path}/(\d+)"
    may_post_to_fork = False

    def check_comment(self, text):
        if re.search(r"^/\w", text, re.MULTILINE):
            return self.offend(202, "a command was run")
        return len(text) > 1_000_000 and self.offend(400, "Note is too long")

    def shown(self, commit, ref, project=repo):
        """The state of the commit's pipeline on this ref. A merge request shows that of its source branch."""
        states = [
            each["state"] for each in self.statuses(commit) if (each.get("ref"), each["project"]) == (ref, project)
        ]
        return states[-1] if states else None

    def take(self, request, body):
        if request.headers["PRIVATE-TOKEN"] != TOKEN:
            return 401, "401 Unauthorized", {}
        found = re.fullmatch(r"/api/v4/projects/(lab%2Fgpu%2Fsolver|2)/statuses/([0-9a-f]{40})", request.path)
        if not found:
            return self.take_comment(request, body)
        project, commit = urllib.parse.unquote(found[1]), found[2]
        if project == "2" and not self.may_post_to_fork:
            return 403, "403 Forbidden", {}
        if body["state"] not in ("pending", "running", "success", "failed", "canceled"):
            return self.offend(400, body["state"])
        if len(body["description"]) > 255:
            return self.offend(400, body["description"])
        if body.get("ref", "").startswith(("refs/heads/", "refs/tags/")):
            return self.offend(201, "a status was filed under a ref that nothing shows")
        before = self.shown(commit, body.get("ref"), project)
        if (before, body["state"]) in [("pending", "pending"), ("running", "running"), ("running", "pending")]:
            return 400, f"Cannot transition status via :enqueue from :{before}", {}
        self.taken.append(body | {"commit": commit, "project": project})
        return 201, "created", {}
