"""A proxy's password is in nothing that Heddle prints or stores."""

import base64

import pytest

from harness.forges import Receiver
from harness.repository import script_recipe

WRITTEN, DECODED = "s3cret%2Fof%40proxy", "s3cret/of@proxy"
FORMS = [WRITTEN, DECODED, base64.b64encode(f"ci:{DECODED}".encode()).decode()]


def assert_has_no_password(text):
    assert not [form for form in FORMS if form in text], text


@pytest.mark.parametrize(("name", "scheme"), [("http_proxy", "http://"), ("all_proxy", ""), ("ALL_PROXY", "http://")])
def test_it_is_masked_in_logs_failures_and_manifests(heddle, serve, repository, name, scheme):
    fetch = """\
fetch: |
  curl -sv http://ADDRESS/ >/dev/null
  echo "a.cu:1:1: error: $http_proxy is $(printf %b "${http_proxy//%/\\\\x}")"; exit 1"""
    heddle.environment = {key: value for key, value in heddle.environment.items() if "_proxy" not in key.lower()}
    with Receiver() as proxy:
        address = proxy.come_up().url.removeprefix("http://")
        fetch = fetch.replace("http_proxy", name).replace("ADDRESS", address)
        repository.commit({".heddle.yml": script_recipe("true", fetch)})
        heddle.environment |= {name: f"{scheme}ci:{WRITTEN}@{address}"}
        daemon = serve()
        daemon.add_project("p", repository)
        cell = daemon.build("p")["cells"][0]

    log, details = daemon.log(cell), daemon.request("GET", f"cells/{cell['id']}").text
    assert "Proxy-Authorization: Basic ***" in log
    assert f"{scheme}ci:***@{address} is {scheme}ci:***@{address}" in details
    assert_has_no_password(log + details + daemon.request("GET", f"cells/{cell['id']}/manifest").text)


def test_it_is_masked_when_a_download_complains_of_it(heddle, serve, repository, tmp_path):
    """The proxy has no valid port, so nothing connects, and libcurl and the installer quote it."""
    (tmp_path / "micromamba").write_text('#!/bin/sh\necho "cannot use $https_proxy" >&2; exit 1\n')
    (tmp_path / "micromamba").chmod(0o755)
    heddle.configure("toolchains: {install: true, nvidia_mirror: 'https://127.0.0.1/redist'}")
    heddle.environment |= {"https_proxy": f"http://ci:{WRITTEN}@127.0.0.1:port", "no_proxy": ""}
    heddle.environment |= {"PATH": f"{tmp_path}:{heddle.environment['PATH']}"}
    repository.commit({".heddle.yml": script_recipe("true", "packages: [never-installed]")})
    daemon = serve()
    daemon.add_project("p", repository)

    reason = daemon.build("p")["reason"]
    complaint = heddle("toolchain", "install", "cuda-11.7", "--from", "nvidia", status=3).stderr

    for text in reason, complaint:
        assert "http://ci:***@127.0.0.1:port" in text
    assert_has_no_password(reason + complaint + daemon.output.read_text())


def test_it_is_masked_in_any_message_of_a_command(heddle):
    proxy = f"http://ci:{WRITTEN}@127.0.0.1:port"
    assert "http://ci:***@" in heddle(proxy, env={"ALL_PROXY": proxy}, status=2).stderr
