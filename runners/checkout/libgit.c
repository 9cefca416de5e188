#include "runners/checkout/libgit.h"

#include "matrix/model/error.h"

/* Every fetch adds a pack to a mirror, and each open one takes a descriptor. */
#define MAX_OPEN_PACKS 128

void libgit_start(void)
{
    if (git_libgit2_init() > 1)
        return;
    git_libgit2_opts(GIT_OPT_SET_MWINDOW_FILE_LIMIT, (size_t)MAX_OPEN_PACKS);
#if LIBGIT_AT_LEAST(1, 5)
    /* git distrusts another user's repository for its hooks and filters, which libgit2 never runs. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    /* Neither extension changes how objects and refs are read. */
    const char *extensions[] = {"partialclone", "worktreeconfig"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, G_N_ELEMENTS(extensions));
#endif
}

const char *libgit_message(void)
{
    const git_error *last = git_error_last();
    return last && last->message ? last->message : "libgit2 gave no reason";
}

gboolean libgit_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s: %s", context, libgit_message());
}

char *libgit_setting(git_repository *repository, const char *name)
{
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) value = {0};
    if (git_repository_config(&config, repository) < 0 || git_config_get_string_buf(&value, config, name) < 0)
        return NULL;
    return g_strdup(value.ptr);
}
