/* The submodule commits and LFS files that came only with the project's own rights. With this list a server
 * is asked for each of them once without a login, and not at every build. `id` is a commit's or a file's
 * hash. */
#pragma once

#include "runners/checkout/clone.h"

gboolean private_objects_has(const Checkout *checkout, const RepoUrl *repository, const char *id);
/* If that cannot be written, the server is only asked again. */
void private_objects_add(const Checkout *checkout, const RepoUrl *repository, const char *id);
