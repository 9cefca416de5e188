/* Gets a project's code, through a bare mirror, into a folder of its own. */
#pragma once

#include "matrix/model/source.h"

/* Any member may be NULL. Credentials are offered only to the project's own host. */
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
    const char *url;      /* or a path */
    const char *ref;      /* a branch, tag, full ref or commit; NULL for the default branch */
    gboolean ref_is_hash; /* even if a branch or tag has that name; not in the JSON */
    /* Copies the folder at `url` as it is, with uncommitted edits and without ignored files. It need not be a
     * repository, nor the top of one. */
    gboolean working_tree;
    const Credentials *credentials; /* or NULL */
    /* A user at a terminal asked for the checkout. That user's ssh agent and keys may be used, and submodules
     * may be local paths, unless the commit is a fork's. */
    gboolean interactive;
    /* Anyone may have written the commit, so the project's credentials are not used for other repositories
     * that the commit names. */
    gboolean from_fork;
    GStrv fork_network; /* private addresses that a fork's commit may name; not in the JSON */
    /* It is not known who wrote the commit. Unless a branch or tag reaches it, it is treated as a fork's. */
    gboolean owner_unknown;
    const char *last_head;   /* `head` of the project's last checkout, or NULL */
    const char *mirrors;     /* the folder of this project's mirrors; several processes may share it */
    const char *hidden;      /* Heddle's home, which holds other projects' code; or NULL */
    int silence_seconds;     /* how long a remote may send nothing */
    const char *recipe_file; /* see recipe_file.h */
} CheckoutRequest;

/* The subfolder of a project's mirrors that is used for the commits of forks. No other build reads it. */
#define FORK_MIRRORS "forks"

/* What a checkout finds out beside its Source. */
typedef struct {
    gboolean from_fork; /* as requested, or as decided for `owner_unknown` */
    /* The checkout has a submodule or LFS file that could not be fetched without a login. Heddle tries
     * without a login only when the daemon builds a commit that is not a fork's. */
    gboolean has_private_files;
    /* The branch that the repository's HEAD names, or NULL. A repository with a working tree moves its HEAD
     * whenever someone switches branches. For such a repository this stays `last_head` as long as that branch
     * exists. */
    char *head;
} CheckoutFacts;

json_t *checkout_request_to_json(const CheckoutRequest *request);
/* The result borrows from the JSON and from `credentials`. The caller frees `credentials`. */
CheckoutRequest checkout_request_from_json(const json_t *json, Credentials **credentials);

/* Makes the checkout in `destination`, which must not exist. The checkout shares no file with a mirror, and
 * `git describe` still works in a `cp -a` of it at any path. Every file has the commit's time. This blocks
 * and forks, so call it in a worker. An unknown ref is HEDDLE_ERROR_NOT_FOUND, and a problem with the remote
 * is HEDDLE_ERROR_UNAVAILABLE. `facts` must start as zeroes, and the caller frees its `head`. */
Source *checkout_make(const CheckoutRequest *request, const char *destination, CheckoutFacts *facts,
                      GError **error);

/* Whether a project may be registered with this URL or path. Touches no network. */
gboolean checkout_check_url(const char *url, GError **error);
/* The URL without its password, fit to show. The caller frees it. */
char *checkout_public_url(const char *url);
