"""A build's page shows its publish step."""


def test_a_failed_publish_step_is_shown_with_its_log(browser, build):
    failed = build("verify: false\nbuild: 'true'\npublish: {run: 'echo uploading; ./no-such-uploader', on: manual}")
    browser.open(f"builds/{failed['id']}")
    browser.see("p.banner", "Publishing did not succeed")
    browser.see("article.cause", "no-such-uploader")
    browser.see("log-viewer", "uploading")
