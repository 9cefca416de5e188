#include "tests/unit/unit.h"

#include "runners/backend/local/local.h"
#include "runners/system/fork_server.h"

#include <unistd.h>

static Job *job_of(JobKind kind, const char *sm, gint64 time_limit)
{
    g_autoptr(json_t) json = json_pack("{s{ss} s{ss}}", "axes", AXIS_SM, sm, "inventory", "cpu", "x86_64");
    Job *job = job_from_json(json);
    job->kind = kind;
    job->limits.time = time_limit;
    return job;
}

TEST(every_kind_of_job_has_a_deadline_after_its_time_limit)
{
    for (JobKind kind = JOB_FETCH; kind <= JOB_GPU_TEST; kind++) {
        g_autoptr(Job) job = job_of(kind, "80", 7200);
        assert_in_range(local_job_seconds(job), 7200 + 60, 7200 + 3600);
    }
}

TEST(a_fat_build_has_time_to_build_each_architecture_again)
{
    g_autoptr(Job) job = job_of(JOB_BUILD, "80+86+90", 7200);
    assert_true(local_job_seconds(job) > 4L * 7200);
}

static void keep_error(G_GNUC_UNUSED const json_t *answer, const GError *error, gpointer kept)
{
    *(GError **)kept = g_error_copy(error);
}

TEST(a_job_that_hangs_is_stopped_at_its_deadline)
{
    for (JobKind kind = JOB_FETCH; kind <= JOB_BUILD; kind++) {
        g_autoptr(Job) job = job_of(kind, "80", 0);
        /* A negative limit takes the margin away, and leaves one second. */
        job->limits.time = 1 - local_job_seconds(job);
        g_autoptr(GError) error = NULL;
        local_start(job, keep_error, &error);
        while (!error)
            g_main_context_iteration(NULL, TRUE);
        assert_contains(error->message, "stopped at the time limit");
    }
}

static void preload_nothing(G_GNUC_UNUSED const char *role)
{
}

int main(int argc, char **argv)
{
    /* Workers are this program too, and each one hangs. The alarm fails a test that sets no deadline. */
    if (argc > 1 && g_str_equal(argv[1], ROLE_FORK_SERVER)) {
        g_free(fork_server_serve(preload_nothing));
        alarm(120);
        for (;;)
            pause();
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_job_has_a_deadline_after_its_time_limit),
        cmocka_unit_test(a_fat_build_has_time_to_build_each_architecture_again),
        cmocka_unit_test(a_job_that_hangs_is_stopped_at_its_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
