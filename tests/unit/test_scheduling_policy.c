#include "daemon/scheduler/policy.h"
#include "tests/unit/unit.h"

#define GIB (1L << 30)
#define CHOOSE(slots, cores, ...)                                                                        \
    policy_pick_next((Candidate[]){__VA_ARGS__}, sizeof((Candidate[]){__VA_ARGS__}) / sizeof(Candidate), \
                     &(Capacity){slots, cores, 16 * GIB, (int[]){0, 2, 5}})

TEST(nothing_starts_when_the_slots_are_full_or_nothing_is_ready)
{
    assert_int_equal(CHOOSE(2, 8, {.project = 1, .ready = 5, .running = 2}).candidate, -1);
    assert_int_equal(CHOOSE(2, 8, {.project = 1, .running = 1}).candidate, -1);
}

TEST(the_project_with_the_fewest_slots_goes_first_and_its_oldest_build)
{
    PolicyDecision decision = CHOOSE(4, 4, {.project = 1, .running = 2}, {.project = 1, .ready = 9},
                                     {.project = 2, .ready = 1, .running = 1}, {.project = 2, .ready = 1});
    assert_int_equal(decision.candidate, 2);
}

TEST(a_background_build_takes_only_what_nobody_wants)
{
    Candidate bisect = {.project = 1, .ready = 1, .background = TRUE};
    assert_int_equal(CHOOSE(4, 4, bisect, {.project = 2, .ready = 1, .running = 3}).candidate, 1);
    assert_int_equal(CHOOSE(4, 4, bisect, {.project = 2, .running = 3}).candidate, 0);
}

TEST(cores_are_shared_among_the_jobs_that_can_run_at_once)
{
    assert_int_equal(CHOOSE(4, 16, {.project = 1, .ready = 1}).cores, 16);
    assert_int_equal(CHOOSE(4, 16, {.project = 1, .ready = 9}).cores, 4);
    assert_int_equal(CHOOSE(4, 2, {.project = 1, .ready = 9}).cores, 1);
}

TEST(a_job_waits_until_its_past_peak_fits_and_none_overtakes_it)
{
    Candidate running = {.project = 1, .running = 1, .running_memory = 10 * GIB};
    Candidate small = {.project = 1, .ready = 9, .next_memory = 6 * GIB};
    Candidate large = {.project = 2, .ready = 9, .next_memory = 40 * GIB};
    assert_int_equal(CHOOSE(4, 4, running, small).candidate, 1);
    assert_int_equal(CHOOSE(4, 4, running, small, large).candidate, -1);
    assert_int_equal(CHOOSE(4, 4, large).candidate, 0);
}

TEST(the_last_jobs_get_more_cores_if_memory_is_known_to_allow_it)
{
    Candidate last = {.project = 1, .ready = 1, .running = 3, .next_memory = GIB, .memory_limit = 2 * GIB};
    assert_int_equal(CHOOSE(4, 8, last).cores, 4);
    assert_int_equal(CHOOSE(4, 8, last).memory, 2 * GIB);
    Candidate early = last, unknown = last, limited = last, crowded = last;
    early.ready = 5;
    unknown.next_memory = 0;
    limited.memory_limit = GIB;
    crowded.running_memory = 15 * GIB;
    assert_int_equal(CHOOSE(4, 8, early).cores, 2);
    assert_int_equal(CHOOSE(4, 8, unknown).cores, 2);
    assert_int_equal(CHOOSE(4, 8, limited).cores, 2);
    assert_int_equal(CHOOSE(4, 8, crowded).cores, 2);
}

TEST(what_this_machine_cannot_start_goes_to_the_pool_with_the_most_room)
{
    assert_int_equal(CHOOSE(1, 1, {.project = 1, .ready = 9, .pools = 07, .in_pools = 4}).pool, -1);
    assert_int_equal(CHOOSE(1, 1, {.project = 1, .ready = 9, .running = 1, .pools = 07}).pool, 2);
    assert_int_equal(CHOOSE(1, 1, {.project = 1, .pools = 03}).pool, 1);
    assert_int_equal(CHOOSE(1, 1, {.project = 1, .pools = 01}).candidate, -1);
}

TEST(jobs_in_pools_count_towards_a_projects_share)
{
    Candidate wide = {.project = 1, .pools = 02, .in_pools = 300},
              narrow = {.project = 2, .pools = 02, .in_pools = 1};
    Candidate bisect = {.project = 3, .pools = 02, .background = TRUE},
              shut_out = {.project = 4, .pools = 01};
    assert_int_equal(CHOOSE(1, 1, wide, narrow).candidate, 1);
    assert_int_equal(CHOOSE(1, 1, shut_out, bisect, wide).candidate, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_starts_when_the_slots_are_full_or_nothing_is_ready),
        cmocka_unit_test(the_project_with_the_fewest_slots_goes_first_and_its_oldest_build),
        cmocka_unit_test(a_background_build_takes_only_what_nobody_wants),
        cmocka_unit_test(cores_are_shared_among_the_jobs_that_can_run_at_once),
        cmocka_unit_test(a_job_waits_until_its_past_peak_fits_and_none_overtakes_it),
        cmocka_unit_test(the_last_jobs_get_more_cores_if_memory_is_known_to_allow_it),
        cmocka_unit_test(what_this_machine_cannot_start_goes_to_the_pool_with_the_most_room),
        cmocka_unit_test(jobs_in_pools_count_towards_a_projects_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
