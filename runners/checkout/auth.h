/* Authentication with a git server: offers it credentials, and checks its SSH host key. */
#pragma once

#include "runners/checkout/checkout.h"
#include "runners/checkout/known_hosts.h"
#include "runners/checkout/libgit.h"
#include "runners/checkout/url.h"

typedef struct {
    const CheckoutRequest *request;
    const RepoUrl *url;
    char *ssh_folder; /* the user's ~/.ssh */
    Credentials *credentials;
    KnownHost *known_host;
    guint next_offer;     /* libgit2 asks again after each refusal, and nothing is offered twice */
    gboolean offered;     /* whether there were any credentials to offer */
    char *host_key_error; /* why the server's host key was refused */
} GitAuth;

/* Borrows its arguments. */
GitAuth *auth_new(const CheckoutRequest *request, const RepoUrl *url);
void auth_free(GitAuth *auth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitAuth, auth_free)

/* Answers libgit2's call for SSH credentials, with GIT_EUSER once nothing is left to offer. */
int auth_offer(GitAuth *auth, git_credential **out, unsigned wanted);
/* Why the login failed, and what to do. The caller frees it. */
char *auth_explain(const GitAuth *auth);

/* Answers libgit2's call to check an SSH host key. A refusal sets `host_key_error`. */
int auth_check_server(GitAuth *auth, const git_cert *certificate);
