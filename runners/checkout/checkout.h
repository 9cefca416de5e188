/* Gets a project's code, through a bare mirror, into a folder of its own. */
#pragma once

#include "matrix/model/source.h"

/* Any member may be NULL. They are offered to the project's own host only. */
typedef struct {
    char *username;
    char *password; /* or a token */
    char *ssh_key;  /* the text of a private key */
    char *ssh_passphrase;
    char *known_hosts; /* lines as in ssh's known_hosts, beside those of the user who runs Heddle */
} Credentials;

void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)
json_t *credentials_to_json(const Credentials *credentials);
Credentials *credentials_from_json(const json_t *json);

typedef struct {
    const char *url; /* or a path */
    const char *ref; /* a branch, tag, full ref or commit; NULL for the default branch */
    /* Copies the folder at `url` as it is, with uncommitted edits and without ignored files. It need not be a
     * repository, nor the top of one. */
    gboolean working_tree;
    const Credentials *credentials; /* or NULL */
    /* Someone at a terminal asked: their ssh agent and keys may be used, and submodules may be local paths.
     */
    gboolean interactive;
    /* Anyone may have written the commit, so it cannot have other repositories read with the project's
     * rights. */
    gboolean from_fork;
    GStrv fork_network; /* the addresses beside public ones that such a commit may name; not in the JSON */
    /* Nobody says whose the commit is. Unless a branch or tag leads to it, it is treated as a fork's. */
    gboolean owner_unknown;
    const char *last_head; /* `head` of the project's last checkout, or NULL */
    const char *mirrors;   /* the folder of this project's mirrors; several processes may share it */
    const char *hidden;    /* Heddle's home, which holds other projects' code; or NULL */
    int silence_seconds;   /* how long a remote may say nothing */
} CheckoutRequest;

/* Below a project's mirrors: those for the commits of forks, which no other build reads. */
#define FORK_MIRRORS "forks"

/* What a checkout finds out beside its Source. */
typedef struct {
    gboolean from_fork; /* as it was asked for, or as `owner_unknown` came out */
    /* It has a submodule or LFS file that was not to be had without a login. Heddle tries without one only
     * for a daemon's build of a commit that is not a fork's. */
    gboolean has_private_files;
    /* The branch that the repository's HEAD names, or NULL. A repository with a working tree moves its HEAD
     * whenever someone switches branches, so there `last_head` stands for as long as it exists. */
    char *head;
} CheckoutFacts;

json_t *checkout_request_to_json(const CheckoutRequest *request);
/* It borrows from the JSON, and from `credentials`, which the caller frees. */
CheckoutRequest checkout_request_from_json(const json_t *json, Credentials **credentials);

/* Makes `destination`, which must not exist. It shares no file with a mirror, and `git describe` still works
 * in a `cp -a` of it at any path. Every file carries the commit's time. Blocks, and forks: call it in a
 * child. An unknown ref is HEDDLE_ERROR_NOT_FOUND, and trouble with the remote HEDDLE_ERROR_UNAVAILABLE.
 * `facts` starts as zeroes, and the caller frees its `head`. */
Source *checkout_make(const CheckoutRequest *request, const char *destination, CheckoutFacts *facts,
                      GError **error);

/* Whether a project may be registered with this URL or path. Touches no network. */
gboolean checkout_check_url(const char *url, GError **error);
/* The URL without its password, fit to show. The caller frees it. */
char *checkout_public_url(const char *url);
