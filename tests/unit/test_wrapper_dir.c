#include "runners/job/env/wrapper_dir.h"
#include "runners/job/workspace.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static gboolean over_quota;

/* Takes the place of libc's, and fails as it does on NFS. */
int close(int fd)
{
    int result = (int)syscall(SYS_close, fd);
    if (over_quota)
        errno = EDQUOT;
    return over_quota ? -1 : result;
}

TEST(a_script_that_is_lost_as_it_is_closed_is_an_error)
{
    g_autofree char *wrapper_dir = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GError) error = NULL;
    over_quota = TRUE;
    gboolean written =
        wrapper_dir_write_file(&(CellEnv){.wrapper_dir = wrapper_dir}, "step", "false", &error);
    over_quota = FALSE;
    workspace_remove(wrapper_dir);
    assert_false(written);
    assert_contains(error->message, g_strerror(EDQUOT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_that_is_lost_as_it_is_closed_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
