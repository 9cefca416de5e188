"""Holds the daemon's replies to its OpenAPI document."""

import functools
import json
import os
import re

from harness import ROOT

DOCUMENT = json.loads((ROOT / "daemon/http/openapi.json").read_text())


def closed(node):
    """The document lets objects gain members. Here, one that it does not describe is a fault."""
    if isinstance(node, list):
        return [closed(item) for item in node]
    if not isinstance(node, dict):
        return node
    extra = {"additionalProperties": False} if "properties" in node and "type" in node else {}
    return extra | {key: closed(value) for key, value in node.items()}


COMPONENTS = closed(DOCUMENT["components"])


def check_schema(schema, value):
    # `make test-gpu` is to run on any machine with a card and pytest.
    if os.environ.get("HEDDLE_TEST_GPU"):
        return
    import jsonschema

    jsonschema.Draft202012Validator(closed(schema) | {"components": COMPONENTS}).validate(value)


def find_operation(method, path):
    for template, operations in DOCUMENT["paths"].items():
        pattern = re.sub(r"{\w+}", "[^/]+", template.replace("{path}", ".+"))
        if re.fullmatch(pattern, path) and method in operations:
            return operations[method]
    return None


def check_reply(method, path, reply):
    check_answer(method, path.partition("?")[0], reply.status, reply.headers.get_content_type(), reply.body)


# A test that waits gets the same answer many times, and checking one takes far longer than making it.
@functools.lru_cache(maxsize=16)
def check_answer(method, path, status, content_type, body):
    operation = find_operation(method.lower(), path)
    if method == "HEAD" or not (operation or path.startswith("/api/")):
        return
    if status >= 400:
        response = COMPONENTS["responses"]["Problem"]
    else:
        response = operation and operation["responses"].get(str(status))
        assert response, f"daemon/http/openapi.json lacks {method} {path} with status {status}"
    if "content" not in response:
        assert not body
        return
    media = response["content"][content_type]
    if "schema" in media:
        check_schema(media["schema"], json.loads(body))
