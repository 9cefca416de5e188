#include "daemon/forge/news.h"

#define MOST_TITLE_CHARACTERS 200

const char *const NEWS_KIND_NAMES[] = {"other", "ping",         "deletion", "closing", "push",
                                       "tag",   "pull_request", "schedule", NULL};

void news_free(News *news)
{
    g_free(news->ref);
    g_free(news->commit);
    g_free(news->before);
    g_free(news->base);
    g_free(news->head);
    g_free(news->tier);
    g_free(news->title);
    g_free(news->sender);
    g_free(news->remark);
    g_free(news);
}

json_t *news_to_json(const News *news)
{
    return json_pack("{ss so so so so so so so so so sb sb sI}", "event", NEWS_KIND_NAMES[news->kind], "ref",
                     encode_text(news->ref), "commit", encode_text(news->commit), "before",
                     encode_text(news->before), "base", encode_text(news->base), "head",
                     encode_text(news->head), "tier", encode_text(news->tier), "title",
                     encode_text(news->title), "sender", encode_text(news->sender), "remark",
                     encode_text(news->remark), "from_fork", news->from_fork, "skip", news->skip, "time",
                     (json_int_t)news->time);
}

News *news_from_json(const json_t *json)
{
    News *news = g_new(News, 1);
    *news = (News){
        .kind = decode_name(NEWS_KIND_NAMES, peek_text(json, "event"), NEWS_OTHER),
        .ref = decode_text(json, "ref"),
        .commit = decode_text(json, "commit"),
        .before = decode_text(json, "before"),
        .base = decode_text(json, "base"),
        .head = decode_text(json, "head"),
        .tier = decode_text(json, "tier"),
        .title = decode_text(json, "title"),
        .sender = decode_text(json, "sender"),
        .remark = decode_text(json, "remark"),
        .from_fork = decode_boolean(json, "from_fork"),
        .skip = decode_boolean(json, "skip"),
        .time = decode_integer(json, "time"),
    };
    return news;
}

static char *unless_zeros(const char *hash)
{
    return hash && hash[strspn(hash, "0")] ? g_ascii_strdown(hash, -1) : NULL;
}

News *news_of_move(const char *ref, const char *before, const char *commit)
{
    News *news = g_new(News, 1);
    *news = (News){.ref = g_strdup(ref), .before = unless_zeros(before), .commit = unless_zeros(commit)};
    gboolean is_tag = g_str_has_prefix(ref, TAG_PREFIX);
    if (!is_tag && !g_str_has_prefix(ref, BRANCH_PREFIX))
        news->remark = g_strdup("a push to what is neither a branch nor a tag");
    else if (!news->commit)
        news->kind = NEWS_DELETION;
    else
        news->kind = is_tag ? NEWS_TAG : NEWS_PUSH;
    return news;
}

gboolean news_says_skip(const char *message)
{
    return message && g_regex_match_simple("\\[(skip[ _-](ci|heddle)|(ci|heddle)[ _-]skip|no ci)\\]", message,
                                           G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void news_read_message(News *news, const char *message)
{
    if (!message)
        return;
    if (!news->title) {
        g_autofree char *line = g_utf8_make_valid(message, (gssize)strcspn(message, "\r\n"));
        news->title = g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MOST_TITLE_CHARACTERS));
    }
    news->skip |= news_says_skip(message);
}

static char *unless_admitted(char *const *patterns, const char *name, const char *what, const char *setting)
{
    return forge_filter_admits(patterns, name)
               ? NULL
               : g_strdup_printf("the %s \"%s\" does not match forge.%s", what, name, setting);
}

char *news_objection(const News *news, const Forge *forge)
{
    char *const *branches = forge ? forge->branches : NULL;
    switch (news->kind) {
    case NEWS_OTHER:
        return g_strdup_printf("nothing is built for %s", news->remark);
    case NEWS_PING:
        return g_strdup("a ping: the webhook works");
    case NEWS_DELETION:
        return g_strdup_printf("%s was deleted", news->ref);
    case NEWS_CLOSING:
        return g_strdup("the pull request was closed");
    case NEWS_SCHEDULE:
        return NULL;
    case NEWS_TAG:
        /* A release's commit often says [skip ci], so that only its tag is built. */
        return unless_admitted(forge ? forge->tags : NULL, news->ref + strlen(TAG_PREFIX), "tag", "tags");
    case NEWS_PUSH:
        return news->skip
                   ? g_strdup("the commit says [skip ci]")
                   : unless_admitted(branches, news->ref + strlen(BRANCH_PREFIX), "branch", "branches");
    case NEWS_PULL_REQUEST:
        return news->skip ? g_strdup("the pull request says [skip ci]")
                          : unless_admitted(branches, news->base, "base branch", "branches");
    }
    g_assert_not_reached();
}
