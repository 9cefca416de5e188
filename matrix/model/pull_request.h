/* What a forge's webhook says about a pull request. */
#pragma once

#include "matrix/model/json_codec.h"

/* Any pointer may be NULL. The addresses are of web pages, and are only for links. */
typedef struct {
    char *title;
    char *author;
    char *url;
    char *diff_url;
    char *repository_url;
    char *source_branch;   /* also for a fork */
    gint64 source_project; /* the forge's number for the repository that holds that branch, or 0 */
    gboolean is_private;   /* the forge says that only the repository's members can read it */
} PullRequest;

void pull_request_free(PullRequest *pull_request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PullRequest, pull_request_free)
json_t *pull_request_to_json(const PullRequest *pull_request);
/* NULL unless `json` is an object. */
PullRequest *pull_request_from_json(const json_t *json);

/* The number in a ref such as refs/pull/7/head. 0 for any other ref, and for NULL. */
gint64 pull_request_number(const char *ref);
