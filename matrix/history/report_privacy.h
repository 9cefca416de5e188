/* Decides whether a build's output could show strangers more than its repository does. */
#pragma once

#include "matrix/verdict/build.h"

/* Whether the build could read what a fork's build cannot: a secret, the machine's own network, or a
 * submodule that may need a login. `recipe` is NULL if it cannot be read. */
gboolean report_privacy_has_private_inputs(const Build *build, const Recipe *recipe,
                                           gboolean has_credentials);
