/* Nothing here is sent anywhere: letters are only made, and answers only read. */
#include "tests/unit/unit.h"

#include "daemon/forge/commit_status.h"
#include "daemon/forge/forge_settings.h"
#include "daemon/forge/hourly_limit.h"
#include "daemon/forge/webhook_payload.h"
#include "matrix/history/trigger_rules.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

static void check_status_url(const char *type, const char *api_url, const char *project_url,
                             const char *expected)
{
    g_autoptr(json_t) settings = json_pack("{ss ss ss ss ss?}", "type", type, "secret", "s", "repo",
                                           "lab/solver", "token", "t", "api_url", api_url);
    g_autoptr(Forge) forge = forge_change(NULL, settings, project_url, NULL);
    OutgoingRequest *outgoing =
        commit_status_request(forge, &(Build){.request = &(BuildRequest){0}, .state = BUILD_QUEUED}, NULL,
                              &(StatusTarget){.commit = "C"}, "");
    assert_string_equal(outgoing->url, expected);
    outgoing_request_free(outgoing);
}

TEST(the_api_is_found_from_the_projects_address)
{
    check_status_url("github", NULL, "git@github.com:lab/solver.git",
                     "https://api.github.com/repos/lab/solver/statuses/C");
    check_status_url("github", NULL, "https://git.invalid/lab/solver",
                     "https://git.invalid/api/v3/repos/lab/solver/statuses/C");
    check_status_url("github", NULL, "ssh://git@ssh.github.com:443/lab/solver.git",
                     "https://api.github.com/repos/lab/solver/statuses/C");
    check_status_url("github", NULL, "lab@lab.ghe.com:lab/solver.git",
                     "https://api.lab.ghe.com/repos/lab/solver/statuses/C");
    check_status_url("gitlab", NULL, "ssh://git@altssh.gitlab.com:443/lab/solver",
                     "https://gitlab.com/api/v4/projects/lab%2Fsolver/statuses/C");
    check_status_url("gitlab", NULL, "ssh://git@git.invalid:2222/lab/solver",
                     "https://git.invalid/api/v4/projects/lab%2Fsolver/statuses/C");
    check_status_url("forgejo", NULL, "http://ci:pass@git.invalid:3000/lab/solver",
                     "http://git.invalid:3000/api/v1/repos/lab/solver/statuses/C");
}

TEST(an_api_url_may_end_in_the_apis_own_path_or_not)
{
    const char *expected = "https://git.invalid/git/api/v1/repos/lab/solver/statuses/C";
    check_status_url("gitea", "https://git.invalid/git", "/srv/solver", expected);
    check_status_url("gitea", " https://git.invalid/git/api/v1/\n", "/srv/solver", expected);
}

TEST(the_last_pattern_that_matches_decides)
{
    char *some[] = {"release/*", "!release/old-*", NULL}, *all_but[] = {"!wip-*", NULL}, *none[] = {NULL};
    assert_true(forge_filter_admits(NULL, "main"));
    assert_false(forge_filter_admits(none, "main"));
    assert_true(forge_filter_admits(some, "release/1/2"));
    assert_false(forge_filter_admits(some, "release/old-1"));
    assert_false(forge_filter_admits(some, "main"));
    assert_true(forge_filter_admits(all_but, "main"));
    assert_false(forge_filter_admits(all_but, "wip-x"));
}

static gboolean is_from_fork(json_t *head_repository, json_t *base_repository)
{
    g_autoptr(json_t) body =
        json_pack("{ss si s{s{ss so} s{ss so}}}", "action", "opened", "number", 1, "pull_request", "head",
                  "sha", COMMIT, "repo", head_repository, "base", "ref", "main", "repo", base_repository);
    g_autoptr(ForgeEvent) forge_event = webhook_payload_read(FORGE_GITHUB, "pull_request", body, NULL);
    return forge_event->from_fork;
}

TEST(a_pull_request_is_a_forks_unless_it_shows_otherwise)
{
    assert_false(is_from_fork(json_pack("{si}", "id", 1), json_pack("{si}", "id", 1)));
    assert_true(is_from_fork(json_pack("{si}", "id", 2), json_pack("{si}", "id", 1)));
    assert_true(is_from_fork(json_null(), json_pack("{si}", "id", 1)));
    assert_true(is_from_fork(json_null(), json_null()));
}

TEST(a_body_of_any_shape_is_news_or_an_error)
{
    const char *events[] = {"push", "delete", "pull_request", "Push Hook", "Merge Request Hook"};
    const char *bodies[] = {
        "[]", "{\"ref\": 1, \"action\": \"opened\", \"number\": 1, \"pull_request\": []}",
        "{\"ref\": \"refs/tags/\", \"after\": \"" COMMIT "\", \"commits\": [1, {}]}",
        "{\"object_attributes\": {\"action\": \"open\", \"iid\": 1, \"updated_at\": \"x\"}}"};
    for (gsize i = 0; i < G_N_ELEMENTS(events) * G_N_ELEMENTS(bodies); i++) {
        const char *event = events[i / G_N_ELEMENTS(bodies)];
        g_autoptr(json_t) body = json_loads(bodies[i % G_N_ELEMENTS(bodies)], 0, NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(ForgeEvent) forge_event =
            webhook_payload_read(strchr(event, ' ') ? FORGE_GITLAB : FORGE_GITEA, event, body, &error);
        assert_true((forge_event == NULL) != (error == NULL));
    }
}

TEST(a_pause_is_as_long_as_the_server_asks_within_reason)
{
    const gint64 now = 1445412480000; /* 2015-10-21 07:28:00 */
    assert_int_equal(response_paused_until(&(Response){429, "", .retry_after = "30"}, now), now + 30000);
    assert_int_equal(
        response_paused_until(&(Response){503, "", .retry_after = "Wed, 21 Oct 2015 07:29:30 GMT"}, now),
        now + 90000);
    assert_int_equal(
        response_paused_until(&(Response){201, "", .remaining = "0", .reset = "1445412490"}, now),
        now + 10000);
    assert_int_equal(
        response_paused_until(&(Response){201, "", .remaining = "9", .reset = "1445412490"}, now), 0);
    assert_int_equal(response_paused_until(&(Response){403, .body = "a secondary rate limit"}, now),
                     now + 60000);
    assert_int_equal(response_paused_until(&(Response){403, .body = "forbidden"}, now), 0);
    assert_int_equal(response_paused_until(&(Response){429, "", .retry_after = "9223372036854775807"}, now),
                     now + 7200000);
}

TEST(only_what_could_never_be_taken_is_given_up)
{
    assert_int_equal(response_classify(&(Response){422, .body = "No commit found"}), SEND_REFUSED);
    assert_int_equal(response_classify(&(Response){400, .body = "Cannot transition status via :run"}),
                     SEND_DELIVERED);
    assert_int_equal(response_classify(&(Response){404, .body = ""}), SEND_RETRY);
    assert_int_equal(response_classify(&(Response){429, .body = ""}), SEND_UNREACHABLE);
}

TEST(a_token_that_a_server_quotes_is_not_kept)
{
    OutgoingRequest outgoing = {.authorization = "Authorization: token abc123"};
    g_autofree char *text =
        response_explain(&(Response){401, .body = "{\"message\": \"no [sha: abc123]\"}"}, &outgoing);
    assert_contains(text, "401: no [sha: ***]");
}

TEST(githubs_errors_are_shown)
{
    Response response = {
        422,
        .body =
            "{\"message\": \"Validation Failed\", \"errors\": [\"One\", "
            "{\"message\": \"Two\", \"code\": \"custom\"}, {\"field\": \"body\", \"code\": \"invalid\"}]}"};
    g_autofree char *text = response_explain(&response, &(OutgoingRequest){0});
    assert_string_equal(text, "the server answered 422: Validation Failed: One: Two: body invalid");
}

TEST(no_hour_has_more_requests_than_the_limit)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(gint64));
    gint64 sent[1200], now = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(sent); i++, now += 1000) {
        sent[i] = now = MAX(now, hourly_limit_next(times, 500, now));
        hourly_limit_count(times, 500, now);
        assert_int_equal(now, i < 500 ? 1 + 1000 * (gint64)i : sent[i - 500] + 3600000);
    }
    assert_int_equal(times->len, 500);
}

static char *digest_of_scheduled(BuildState verdict, gint64 hour)
{
    Forge forge = {.type = FORGE_GITHUB, .api_url = "https://git.invalid", .repo = "a/b", .token = "t"};
    BuildRequest request = {.kind = REQUEST_EVENT, .event = FORGE_EVENT_SCHEDULE};
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Build build = {.id = hour,
                   .request = &request,
                   .state = verdict,
                   .created_at = hour * 3600000,
                   .cells = none,
                   .causes = none};
    g_autoptr(OutgoingRequest) outgoing =
        commit_status_request(&forge, &build, NULL, &(StatusTarget){.commit = "C"}, "");
    return g_steal_pointer(&outgoing->digest);
}

TEST(a_schedule_posts_once_a_day_and_when_its_verdict_changes)
{
    g_autofree char *first = digest_of_scheduled(BUILD_PASSED, 1),
                    *later = digest_of_scheduled(BUILD_PASSED, 23),
                    *failed = digest_of_scheduled(BUILD_FAILED, 2),
                    *next_day = digest_of_scheduled(BUILD_PASSED, 24);
    assert_string_equal(first, later);
    assert_string_not_equal(first, failed);
    assert_string_not_equal(first, next_day);
}

TEST(a_merge_queue_is_built_whenever_its_base_is)
{
    Forge forge = {.branches = (char *[]){"release/*", NULL}};
    ForgeEvent event = {FORGE_EVENT_PUSH, "refs/heads/gh-readonly-queue/release/1/pr-7-" COMMIT,
                        .skip = TRUE};
    assert_null(trigger_skip_reason(&event, &forge));
    event.ref = "refs/heads/gh-readonly-queue/main/pr-7-" COMMIT;
    g_autofree char *reason = trigger_skip_reason(&event, &forge);
    assert_contains(reason, "base branch \"main\" does not match");
}

TEST(only_a_web_address_becomes_a_link)
{
    g_autoptr(json_t) body =
        json_pack("{ss si s{ss} s{ss s{ss} s{ss}}}", "action", "opened", "number", 1, "repository",
                  "html_url", "https://git.invalid/a/b", "pull_request", "html_url",
                  "javascript://a/%0aalert(1)", "head", "sha", COMMIT, "base", "ref", "main");
    g_autoptr(ForgeEvent) forge_event = webhook_payload_read(FORGE_GITHUB, "pull_request", body, NULL);
    assert_string_equal(forge_event->pull_request->repository_url, "https://git.invalid/a/b");
    assert_null(forge_event->pull_request->url);
    assert_null(forge_event->pull_request->diff_url);
    assert_false(forge_event->pull_request->is_private);
}

static void add_cause(Build *build, Category category, gint64 cell)
{
    Cause *cause = g_new(Cause, 1);
    *cause = (Cause){.category = category, .cells = g_array_new(FALSE, FALSE, sizeof(gint64))};
    g_array_append_val(cause->cells, cell);
    g_ptr_array_add(build->causes, cause);
}

TEST(a_status_names_a_cause_that_decided_the_verdict)
{
    Cell cells[] = {{.id = 1, .allow_failure = TRUE}, {.id = 2}, {.id = 3}, {.id = 4}};
    g_autoptr(Build) build = g_new(Build, 1);
    *build = (Build){.state = BUILD_FAILED,
                     .counts[CELL_UNSUPPORTED] = 1,
                     .cells = g_ptr_array_new(),
                     .causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_free)};
    for (gsize i = 0; i < G_N_ELEMENTS(cells); i++)
        g_ptr_array_add(build->cells, &cells[i]);
    add_cause(build, CATEGORY_REMOVED_API, 1);
    add_cause(build, CATEGORY_MISSING_HEADER, 2);
    add_cause(build, CATEGORY_TIMEOUT, 3);

    g_autofree char *whole = commit_status_describe(build, 140), *cut = commit_status_describe(build, 43);
    assert_string_equal(whole, "missing-header (1 of 3 cells), and 1 more cause");
    assert_string_equal(cut, "missing... (1 of 3 cells), and 1 more cause");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_api_is_found_from_the_projects_address),
        cmocka_unit_test(an_api_url_may_end_in_the_apis_own_path_or_not),
        cmocka_unit_test(the_last_pattern_that_matches_decides),
        cmocka_unit_test(a_pull_request_is_a_forks_unless_it_shows_otherwise),
        cmocka_unit_test(a_body_of_any_shape_is_news_or_an_error),
        cmocka_unit_test(a_pause_is_as_long_as_the_server_asks_within_reason),
        cmocka_unit_test(only_what_could_never_be_taken_is_given_up),
        cmocka_unit_test(a_token_that_a_server_quotes_is_not_kept),
        cmocka_unit_test(githubs_errors_are_shown),
        cmocka_unit_test(no_hour_has_more_requests_than_the_limit),
        cmocka_unit_test(a_schedule_posts_once_a_day_and_when_its_verdict_changes),
        cmocka_unit_test(a_merge_queue_is_built_whenever_its_base_is),
        cmocka_unit_test(only_a_web_address_becomes_a_link),
        cmocka_unit_test(a_status_names_a_cause_that_decided_the_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
