#include "tests/unit/unit.h"

#include "matrix/history/trigger_rules.h"
#include "matrix/model/each.h"

#define MAIN "refs/heads/main"
#define PULL "refs/pull/1/head"

static const ForgeEvent PUSH = {.kind = FORGE_EVENT_PUSH, .ref = MAIN, .before = "a", .commit = "b"};
static const ForgeEvent PULL_REQUEST = {
    .kind = FORGE_EVENT_PULL_REQUEST, .ref = PULL, .commit = "0123456789", .base = "main"};

/* An event, and what is stored before it arrives. */
typedef struct {
    ForgeEvent event;
    DeliveryVia via;
    const Forge *forge;
    BuildSummary builds[3]; /* newest first; those with an id of 0 are absent */
    TriggerFacts facts;
} Case;

static BuildSummary build_of(gint64 id, const ForgeEvent *event, BuildState state)
{
    return (BuildSummary){.id = id,
                          .state = state,
                          .kind = REQUEST_EVENT,
                          .event = event->kind,
                          .ref = event->ref,
                          .commit = event->commit,
                          .base = event->base,
                          .tier = event->tier};
}

static TriggerDecision *decide(Case *given)
{
    g_autoptr(GPtrArray) unfinished = g_ptr_array_new(), of_commit = g_ptr_array_new();
    TriggerFacts facts = given->facts;
    facts.commit = facts.commit ? facts.commit : given->event.commit;
    for (guint i = 0; i < G_N_ELEMENTS(given->builds) && given->builds[i].id; i++) {
        BuildSummary *build = &given->builds[i];
        if (!build_state_is_final(build->state))
            g_ptr_array_add(unfinished, build);
        if (g_strcmp0(build->commit, facts.commit) == 0)
            g_ptr_array_add(of_commit, build);
    }
    facts.unfinished = unfinished;
    facts.builds = of_commit;
    return trigger_decide(&(Delivery){.via = given->via, .forge_event = &given->event}, given->forge, &facts);
}

/* `expected` is the result, then the reason, then each cancellation. */
static void check(Case *given, const char *expected)
{
    g_autoptr(TriggerDecision) decision = decide(given);
    g_autoptr(GString) text = g_string_new(DELIVERY_RESULT_NAMES[decision->result]);
    if (decision->reason)
        g_string_append_printf(text, ": %s", decision->reason);
    EACH (const Cancellation, cancellation, decision->cancellations)
        g_string_append_printf(text, " [%d: %s]", (int)cancellation->build->id, cancellation->reason);
    assert_string_equal(text->str, expected);
}

#define DUPLICATE_OF_1 "duplicate: build 1 is of the same ref and commit"

TEST(an_event_asks_for_a_build_of_its_commit)
{
    Case given = {.event = PULL_REQUEST};
    given.event.head = "topic";
    g_autoptr(TriggerDecision) decision = decide(&given);
    assert_int_equal(decision->result, DELIVERY_STARTED);
    assert_int_equal(decision->request.kind, REQUEST_EVENT);
    assert_string_equal(build_request_event_name(&decision->request), "pull_request");
    assert_string_equal(decision->request.ref, PULL);
    assert_string_equal(decision->request.commit, "0123456789");
    assert_string_equal(decision->request.base, "main");
    assert_string_equal(decision->request.head, "topic");
    assert_false(build_request_needs_approval(&decision->request));
}

TEST(a_forks_build_needs_approval)
{
    Case given = {.event = PULL_REQUEST};
    given.event.from_fork = TRUE;
    check(&given, "started: it comes from a fork, so its build needs approval");
}

TEST(filters_and_skip_ci_stop_a_push_but_only_filters_stop_a_tag)
{
    Forge forge = {.branches = (char *[]){"release/*", NULL}, .tags = (char *[]){"v*", NULL}};
    check(&(Case){.event = PUSH, .forge = &forge},
          "ignored: the branch \"main\" does not match forge.branches");
    Case given = {.event = PUSH};
    given.event.skip = TRUE;
    check(&given, "ignored: the commit says [skip ci]");
    given = (Case){.event = {FORGE_EVENT_TAG, .ref = "refs/tags/v1", .commit = "b", .skip = TRUE},
                   .forge = &forge};
    check(&given, "started");
    given.event.ref = "refs/tags/old";
    check(&given, "ignored: the tag \"old\" does not match forge.tags");
}

TEST(a_repeated_delivery_is_dropped_unless_its_build_gave_no_verdict)
{
    Case given = {.event = PUSH, .facts.original = {.id = 7, .build = 1}};
    check(&given, "duplicate: it repeats delivery 7");
    g_autoptr(TriggerDecision) decision = decide(&given);
    assert_int_equal(decision->duplicate_of, 1);
    given.facts.original.build_had_error = TRUE;
    check(&given, "started");
}

TEST(old_news_of_a_pull_request_is_dropped_unless_it_is_replayed)
{
    Case given = {.event = PULL_REQUEST, .facts.newer_delivery = 9};
    check(&given, "ignored: delivery 9 had newer news of the pull request");
    given.via = VIA_REPLAY;
    check(&given, "started");
}

TEST(a_commit_is_built_once_for_each_ref_event_and_base)
{
    Case given = {.event = PUSH, .builds = {build_of(1, &PUSH, BUILD_FAILED)}};
    check(&given, DUPLICATE_OF_1);
    BuildSummary same = given.builds[0];
    given.builds[0].ref = "refs/heads/other";
    check(&given, "started");
    given.builds[0] = same;
    given.builds[0].event = FORGE_EVENT_OTHER;
    check(&given, "started");
    given.builds[0] = same;
    given.builds[0].base = "other";
    check(&given, "started");
    given.builds[0] = same;
    given.builds[0].chosen_cells = TRUE;
    check(&given, "started");
}

TEST(a_webhook_retries_a_build_that_gave_no_verdict_but_a_poll_only_one_that_was_not_checked_out)
{
    Case given = {.event = PUSH,
                  .builds = {build_of(2, &PUSH, BUILD_ERROR), build_of(1, &PUSH, BUILD_PASSED)}};
    check(&given, "started");
    given.via = VIA_POLL;
    check(&given, "started");
    given.builds[0].checked_out = TRUE;
    check(&given, "duplicate: build 2 is of the same ref and commit");
}

TEST(a_poll_does_not_undo_a_cancellation)
{
    Case given = {.event = PUSH, .builds = {build_of(1, &PUSH, BUILD_CANCELLED)}};
    given.builds[0].cancel_reason = "asked";
    check(&given, "started");
    given.via = VIA_POLL;
    check(&given, DUPLICATE_OF_1);
}

TEST(a_schedule_or_a_replay_yields_only_to_an_unfinished_build)
{
    ForgeEvent nightly = {FORGE_EVENT_SCHEDULE, .ref = MAIN, .commit = "b", .tier = "nightly"};
    Case given = {.event = nightly, .via = VIA_SCHEDULE, .builds = {build_of(1, &nightly, BUILD_RUNNING)}};
    check(&given, DUPLICATE_OF_1);
    given.event.tier = "weekly";
    check(&given, "started");
    check(&(Case){.event = nightly, .via = VIA_SCHEDULE, .builds = {build_of(1, &nightly, BUILD_PASSED)}},
          "started");
    check(&(Case){.event = PUSH, .via = VIA_REPLAY, .builds = {build_of(1, &PUSH, BUILD_PASSED)}}, "started");
}

TEST(a_branch_that_returns_to_a_commit_is_built_again)
{
    Case given = {.event = PUSH, .builds = {build_of(1, &PUSH, BUILD_PASSED)}};
    given.facts = (TriggerFacts){.last_move = &(RefMove){VIA_HOOK, "a", "a"}, .move_was_seen = TRUE};
    check(&given, "started");
}

TEST(a_move_out_of_order_is_a_repeat_only_if_it_was_delivered_before)
{
    Case given = {.event = PUSH, .builds = {build_of(1, &PUSH, BUILD_PASSED)}};
    given.facts = (TriggerFacts){.last_move = &(RefMove){VIA_HOOK, "c", "c"}, .move_was_seen = TRUE};
    check(&given, DUPLICATE_OF_1);
    given.facts.move_was_seen = FALSE;
    check(&given, "started");
}

TEST(a_poll_may_see_several_pushes_as_one_move)
{
    Case given = {.event = PUSH, .via = VIA_POLL, .builds = {build_of(1, &PUSH, BUILD_PASSED)}};
    given.facts.last_move = &(RefMove){VIA_HOOK, "b", "b"};
    check(&given, DUPLICATE_OF_1);
    given.via = VIA_HOOK;
    check(&given, "started");
}

TEST(a_pull_request_cancels_the_builds_of_its_older_commits_and_of_its_old_base)
{
    BuildSummary running = build_of(1, &PULL_REQUEST, BUILD_RUNNING);
    Case given = {.event = PULL_REQUEST, .builds = {running}};
    check(&given, DUPLICATE_OF_1);
    given.builds[0].commit = "older";
    check(&given, "started [1: replaced by a newer push, 0123456]");
    given.builds[0].cancel_reason = "asked";
    check(&given, "started");
    given.builds[0] = running;
    given.builds[0].base = "release";
    check(&given, "started [1: the pull request is now for main]");
}

TEST(a_pull_request_leaves_a_manual_build_that_may_be_of_its_commit)
{
    BuildSummary not_checked_out = {.id = 2, .state = BUILD_QUEUED, .ref = PULL};
    BuildSummary other_base = {
        .id = 1, .state = BUILD_RUNNING, .ref = PULL, .commit = "0123456789", .base = "release"};
    check(&(Case){.event = PULL_REQUEST, .builds = {not_checked_out, other_base}}, "started");
}

TEST(a_push_a_replay_and_a_retry_cancel_nothing)
{
    Case given = {.event = PUSH, .builds = {build_of(1, &PUSH, BUILD_RUNNING)}};
    given.builds[0].commit = "a";
    check(&given, "started");
    given.event = PULL_REQUEST;
    given.via = VIA_REPLAY;
    check(&given, "started");
    given.via = VIA_HOOK;
    given.facts.original = (EarlierDelivery){.id = 7, .build = 2, .build_had_error = TRUE};
    check(&given, "started");
}

TEST(a_deletion_cancels_the_branchs_builds_and_forgets_the_branch)
{
    Case given = {.event = {FORGE_EVENT_DELETION, .ref = MAIN}, .builds = {build_of(1, &PUSH, BUILD_QUEUED)}};
    check(&given, "ignored: " MAIN " was deleted; cancelled 1 unfinished build [1: " MAIN " was deleted]");
    g_autoptr(TriggerDecision) of_branch = decide(&given);
    assert_string_equal(of_branch->deleted_branch, "main");
    g_autoptr(TriggerDecision) of_tag =
        decide(&(Case){.event = {FORGE_EVENT_DELETION, .ref = "refs/tags/main"}});
    assert_null(of_tag->deleted_branch);
}

TEST(a_rerun_is_of_the_commit_that_was_checked_out_on_the_same_terms)
{
    g_autoptr(GPtrArray) no_cells = g_ptr_array_new();
    BuildRequest first = {.kind = REQUEST_MANUAL, .ref = "main", .tier = "quick"};
    Build build = {.id = 4, .request = &first, .source = &(Source){.ref = MAIN, .commit = "b"}};
    BuildRequest again = trigger_rerun_request(&build, no_cells);
    assert_int_equal(again.kind, REQUEST_RERUN);
    assert_int_equal(again.rerun_of, 4);
    assert_string_equal(again.ref, MAIN);
    assert_string_equal(again.commit, "b");
    assert_string_equal(again.tier, "quick");
    assert_null(again.cells);

    first = (BuildRequest){REQUEST_EVENT, FORGE_EVENT_PULL_REQUEST, .ref = PULL, .commit = "b",
                           .from_fork = TRUE};
    build.source = NULL;
    again = trigger_rerun_request(&build, no_cells);
    assert_string_equal(again.ref, PULL);
    assert_string_equal(again.commit, "b");
    assert_int_equal(again.event, FORGE_EVENT_PULL_REQUEST);
    assert_true(again.from_fork);
    assert_false(build_request_needs_approval(&again));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_asks_for_a_build_of_its_commit),
        cmocka_unit_test(a_forks_build_needs_approval),
        cmocka_unit_test(filters_and_skip_ci_stop_a_push_but_only_filters_stop_a_tag),
        cmocka_unit_test(a_repeated_delivery_is_dropped_unless_its_build_gave_no_verdict),
        cmocka_unit_test(old_news_of_a_pull_request_is_dropped_unless_it_is_replayed),
        cmocka_unit_test(a_commit_is_built_once_for_each_ref_event_and_base),
        cmocka_unit_test(
            a_webhook_retries_a_build_that_gave_no_verdict_but_a_poll_only_one_that_was_not_checked_out),
        cmocka_unit_test(a_poll_does_not_undo_a_cancellation),
        cmocka_unit_test(a_schedule_or_a_replay_yields_only_to_an_unfinished_build),
        cmocka_unit_test(a_branch_that_returns_to_a_commit_is_built_again),
        cmocka_unit_test(a_move_out_of_order_is_a_repeat_only_if_it_was_delivered_before),
        cmocka_unit_test(a_poll_may_see_several_pushes_as_one_move),
        cmocka_unit_test(a_pull_request_cancels_the_builds_of_its_older_commits_and_of_its_old_base),
        cmocka_unit_test(a_pull_request_leaves_a_manual_build_that_may_be_of_its_commit),
        cmocka_unit_test(a_push_a_replay_and_a_retry_cancel_nothing),
        cmocka_unit_test(a_deletion_cancels_the_branchs_builds_and_forgets_the_branch),
        cmocka_unit_test(a_rerun_is_of_the_commit_that_was_checked_out_on_the_same_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
