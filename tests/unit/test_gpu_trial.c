#include "runners/gpu/cuda_trial.h"
#include "runners/sandbox/supervise.h"
#include "runners/system/fs.h"
#include "tests/unit/unit.h"

#include <sys/stat.h>

TEST(the_fix_follows_the_code_and_whether_cuda_works_outside)
{
    static const TrialResult PASSED = {TRIAL_PASSED, 0, NULL}, HIDDEN = {TRIAL_DRIVER_ERROR, 304, "304"},
                             MISMATCH = {TRIAL_DRIVER_ERROR, 803, "803"},
                             TAKEN = {TRIAL_DRIVER_ERROR, 46, "46"},
                             STRANGE = {TRIAL_DRIVER_ERROR, 12345, "12345"},
                             NO_LIBRARY = {TRIAL_NO_LIBRARY, 0, ""};
    static const struct {
        const TrialResult *inside, *outside;
        const char *problem, *fix;
    } CASES[] = {
        {&HIDDEN, &PASSED, "but not in it: 304", "add /sys"},
        {&HIDDEN, &HIDDEN, "or outside it: 304", "nvidia-modprobe -u"},
        {&HIDDEN, &MISMATCH, "or outside it: 803", "reboot"},
        {&HIDDEN, NULL, "does not work on card 0: 304", "nvidia-modprobe -u"},
        {&TAKEN, &PASSED, "does not work on card 0: 46", "compute mode"},
        {&STRANGE, &PASSED, "but not in it", "`sandbox: off`"},
        {&STRANGE, &STRANGE, "or outside it", "dmesg"},
        {&NO_LIBRARY, &PASSED, "but not in it", "folders of the driver's libraries"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(TrialDiagnosis) diagnosis = trial_diagnose("card 0", CASES[i].inside, CASES[i].outside);
        assert_contains(diagnosis.problem, CASES[i].problem);
        assert_contains(diagnosis.fix, CASES[i].fix);
    }
}

TEST(a_driver_that_hangs_is_ended_at_the_deadline)
{
    g_autofree char *folder = g_dir_make_tmp("trial=XXXXXX", NULL);
    g_autofree char *program = g_build_filename(folder, "trial", NULL);
    /* The loader waits for ever to open this. */
    g_autofree char *library = g_build_filename(folder, "libcuda.so.1", NULL);
    assert_int_equal(mkfifo(library, 0600), 0);
    assert_true(cuda_trial_write_program(program, NULL));

    SandboxSettings off = {.enabled = FALSE};
    g_autoptr(Sandbox) sandbox = sandbox_new(&off);
    supervise_prepare();
    g_auto(TrialResult) result = cuda_trial_run(&(CudaTrial){sandbox, program, folder, "GPU-0", 1});
    fs_remove(folder, NULL);
    assert_int_equal(result.end, TRIAL_TIMED_OUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fix_follows_the_code_and_whether_cuda_works_outside),
        cmocka_unit_test(a_driver_that_hangs_is_ended_at_the_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
