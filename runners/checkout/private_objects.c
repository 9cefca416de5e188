#include "runners/checkout/private_objects.h"

static char *entry_path(const Checkout *checkout, const RepoUrl *repository, const char *id)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, repository->text, -1);
    return g_strdup_printf("%s/private/%.32s-%s", checkout->request->mirrors, hash, id);
}

gboolean private_objects_has(const Checkout *checkout, const RepoUrl *repository, const char *id)
{
    g_autofree char *path = entry_path(checkout, repository, id);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void private_objects_add(const Checkout *checkout, const RepoUrl *repository, const char *id)
{
    g_autofree char *path = entry_path(checkout, repository, id), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}
