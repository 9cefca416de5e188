/* Who is who in a conversation with a git server: what we offer it, and whether we believe it. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/known_hosts.h"
#include "runners/checkout/libgit.h"
#include "runners/checkout/url.h"

typedef struct {
    const CheckoutRequest *request;
    const RepoUrl *url;
    char *ssh_folder; /* the user's */
    Credentials *credentials;
    KnownHost *known_host;
    guint next_offer; /* libgit2 asks again after each refusal, and nothing is offered twice */
    gboolean offered; /* whether there was anything to offer */
    char *distrust;   /* why we would not talk to the server */
} Login;

/* Borrows its arguments. */
Login *login_new(const CheckoutRequest *request, const RepoUrl *url);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)

/* Answers libgit2's call for SSH credentials, with GIT_EUSER once nothing is left to offer. */
int login_offer(Login *login, git_credential **out, unsigned wanted);
/* Why it came to that, and what to do. The caller frees it. */
char *login_explain(const Login *login);

/* Answers libgit2's call to check an SSH host key. A refusal sets `distrust`. */
int login_check_server(Login *login, const git_cert *certificate);
