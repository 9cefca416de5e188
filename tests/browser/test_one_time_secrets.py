"""A secret that is shown once stays until its user dismisses it."""


def test_a_webhook_secret_outlasts_a_second_save_and_other_pages(admin, daemon, repository):
    daemon.add_project("app", repository)
    admin.open("projects/app/forge")
    admin.save()
    admin.see("p", "not shown again")
    secret = admin.texts(".copyable code")[1]
    admin.save()
    admin.refresh()
    assert secret in admin.texts(".copyable code")
    admin.click("nav.tabs a", "Builds")
    admin.see(".empty", "No builds yet")
    assert secret in admin.texts(".copyable code")
    admin.click("button", "Dismiss")
    admin.wait(lambda: secret not in admin.texts("main")[0], "the secret to go")


def test_a_token_outlasts_the_next_one_but_not_signing_out(admin):
    admin.open("settings")
    for name in "first", "second":
        admin.fill("Make token", name=name)
        admin.see(".banner", f"“{name}”")
    assert len(admin.texts(".banner code")) == 2
    admin.type("url", "typed before signing out")
    admin.click("button", "Sign out")
    admin.see("h1", "Sign in to see this")
    assert admin.texts(".banner") == []
    admin.expect_refusal(401)
