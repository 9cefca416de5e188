/* Parses the address of a repository, in any form that git accepts. */
#pragma once

#include <glib.h>

typedef enum {
    TRANSPORT_PATH,
    TRANSPORT_HTTP,
    TRANSPORT_HTTPS,
    TRANSPORT_SSH,
    TRANSPORT_GIT,
} Transport;

typedef struct {
    Transport transport;
    char *text; /* fit to show and to store: a URL without its secrets, or an absolute path */
    char *host; /* in lower case; NULL for a path */
    int port;
    char *user;     /* or NULL */
    char *password; /* or NULL */
    gsize path_at;  /* where in `text` the path begins */
} RepoUrl;

RepoUrl *repo_url_parse(const char *text, GError **error);
void repo_url_free(RepoUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepoUrl, repo_url_free)

/* Resolves a submodule's URL. A URL that starts with ./ or ../ is relative to `base`, and stays on the same
 * host. */
RepoUrl *repo_url_resolve(const RepoUrl *base, const char *text, GError **error);

/* Whether the port is the default of the URL's protocol. */
gboolean repo_url_has_usual_port(const RepoUrl *url);
/* Whether credentials that were given for `project` may be offered to `url`. */
gboolean repo_url_is_own_host(const RepoUrl *project, const RepoUrl *url);
