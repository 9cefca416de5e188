"""The daemon's own log."""

import os
import re

from harness import wait_for
from harness.repository import script_recipe


def test_log_lines_suit_the_journal(heddle, repository, tmp_path):
    heddle.configure("limits: {free_disk: 1000T}")
    repository.commit({".heddle.yml": script_recipe("true")})
    with open(tmp_path / "journal", "w") as journal:
        status = os.fstat(journal.fileno())
        stream = {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"}
        process = heddle.start("serve", "--listen", "127.0.0.1:0", env=stream, stdout=journal, stderr=journal)
    wait_for(lambda: "paused" in (tmp_path / "journal").read_text(), "the pause")
    process.terminate()
    assert process.wait() == 0

    text = (tmp_path / "journal").read_text()
    assert "\n<4>the queue is paused" in text
    assert "\n<6>stopping" in text
    assert "sign in" not in text


def test_elsewhere_a_log_line_has_the_time_and_nothing_can_break_it(daemon, repository):
    repository.commit({".heddle.yml": '"x\\e[2J\\n<0>forged": 1'})
    daemon.add_project("p", repository)
    daemon.build("p")
    daemon.stop()

    text = daemon.output.read_text()
    assert re.search(r"(?m)^\d{4}-\d\d-\d\dT[\d:]{8}Z build 1 of p at main: error, .*unknown key.*forged", text)
    assert "\x1b" not in text
