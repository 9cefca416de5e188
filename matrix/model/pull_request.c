#include "matrix/model/pull_request.h"

#include "matrix/model/text.h"

void pull_request_free(PullRequest *pull_request)
{
    g_free(pull_request->title);
    g_free(pull_request->author);
    g_free(pull_request->url);
    g_free(pull_request->diff_url);
    g_free(pull_request->repository_url);
    g_free(pull_request->source_branch);
    g_free(pull_request);
}

json_t *pull_request_to_json(const PullRequest *pull_request)
{
    return json_pack("{so so so so so so so sb}", "title", encode_text(pull_request->title), "author",
                     encode_text(pull_request->author), "url", encode_text(pull_request->url), "diff_url",
                     encode_text(pull_request->diff_url), "repository_url",
                     encode_text(pull_request->repository_url), "source_branch",
                     encode_text(pull_request->source_branch), "source_project",
                     encode_id(pull_request->source_project), "private", pull_request->is_private);
}

PullRequest *pull_request_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    PullRequest *pull_request = g_new(PullRequest, 1);
    *pull_request = (PullRequest){
        .title = decode_text(json, "title"),
        .author = decode_text(json, "author"),
        .url = decode_text(json, "url"),
        .diff_url = decode_text(json, "diff_url"),
        .repository_url = decode_text(json, "repository_url"),
        .source_branch = decode_text(json, "source_branch"),
        .source_project = decode_integer(json, "source_project"),
        .is_private = decode_boolean(json, "private"),
    };
    return pull_request;
}

gint64 pull_request_number(const char *ref)
{
    g_autofree char *number = ref ? text_find("\\Arefs/(?:pull|merge-requests)/(\\d+)/head\\z", ref) : NULL;
    return number ? g_ascii_strtoll(number, NULL, 10) : 0;
}
