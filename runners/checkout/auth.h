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
    guint next_offer;     /* libgit2 asks again after each refusal, and nothing is offered twice */
    gboolean offered;     /* whether there was anything to offer */
    char *host_key_error; /* why we would not talk to the server */
} GitAuth;

/* Borrows its arguments. */
GitAuth *auth_new(const CheckoutRequest *request, const RepoUrl *url);
void auth_free(GitAuth *auth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitAuth, auth_free)

/* Answers libgit2's call for SSH credentials, with GIT_EUSER once nothing is left to offer. */
int auth_offer(GitAuth *auth, git_credential **out, unsigned wanted);
/* Why it came to that, and what to do. The caller frees it. */
char *auth_explain(const GitAuth *auth);

/* Answers libgit2's call to check an SSH host key. A refusal sets `distrust`. */
int auth_check_server(GitAuth *auth, const git_cert *certificate);
