#include "runners/system/spawn.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_script(const char *script, const SpawnFile *files, gsize count)
{
    GPid child = spawn_start(&(SpawnRequest){(const char *[]){"bash", "-c", script, NULL},
                                             (const char *[]){"ONLY=this", NULL}, files, count, NULL, NULL},
                             NULL);
    int status = -1;
    assert_true(child > 0 && waitpid(child, &status, 0) == child);
    assert_int_equal(status, 0);
}

static void assert_holds_and_close(int file, const char *expected)
{
    char text[256] = "";
    assert_true(pread(file, text, sizeof text - 1, 0) >= 0);
    assert_string_equal(text, expected);
    close(file);
}

TEST(a_program_gets_only_the_named_files_even_if_their_numbers_cross)
{
    int first = memfd_create("first", MFD_CLOEXEC), second = memfd_create("second", MFD_CLOEXEC);
    int below = memfd_create("below", 0), above = fcntl(below, F_DUPFD, 60);
    g_autofree char *script = g_strdup_printf("echo $ONLY$HOME >&%d; echo two >&%d; readlink /proc/$$/fd/0; "
                                              "[ ! -e /proc/$$/fd/%d -a ! -e /proc/$$/fd/%d ]",
                                              second, first, below, above);
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    run_script(script,
               (SpawnFile[]){{first, second}, {second, first}, {output, 1}, {errors, 2}, {errors, 50}}, 5);
    assert_holds_and_close(first, "this\n");
    assert_holds_and_close(second, "two\n");
    assert_holds_and_close(output, "/dev/null\n");
    close(errors);
    close(below);
    close(above);
}

TEST(a_program_has_no_signal_ignored_or_blocked_and_the_caller_keeps_its_own)
{
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    sigprocmask(SIG_BLOCK, &held, &before);
    signal(SIGUSR2, SIG_IGN);
    int output = memfd_create("output", MFD_CLOEXEC);
    run_script("for name in USR1 USR2; do bash -c \"kill -$name \\$\\$\"; kill -l $?; done",
               (SpawnFile[]){{output, 1}}, 1);
    assert_holds_and_close(output, "USR1\nUSR2\n");
    sigprocmask(SIG_SETMASK, &before, &held);
    assert_true(sigismember(&held, SIGUSR1) && !sigismember(&held, SIGTERM));
    assert_true(signal(SIGUSR2, SIG_DFL) == SIG_IGN);
}

static gboolean refuse(G_GNUC_UNUSED gconstpointer context)
{
    errno = EPERM;
    return FALSE;
}

TEST(a_start_that_fails_is_an_error_and_leaves_no_child)
{
    g_autoptr(GError) missing = NULL;
    g_autoptr(GError) refused = NULL;
    assert_int_equal(spawn_start(&(SpawnRequest){.arguments = (const char *[]){"/no/such", NULL}}, &missing),
                     -1);
    assert_string_equal(missing->message, "cannot start /no/such: No such file or directory");
    assert_int_equal(spawn_start(&(SpawnRequest){(const char *[]){"true", NULL}, .set_up = refuse}, &refused),
                     -1);
    assert_string_equal(refused->message, "cannot start true: Operation not permitted");
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_gets_only_the_named_files_even_if_their_numbers_cross),
        cmocka_unit_test(a_program_has_no_signal_ignored_or_blocked_and_the_caller_keeps_its_own),
        cmocka_unit_test(a_start_that_fails_is_an_error_and_leaves_no_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
