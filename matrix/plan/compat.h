/* Decides which toolkit, compiler and GPU architecture can go together, from what the toolkit reports. */
#pragma once

#include "matrix/plan/inventory.h"

/* Each returns NULL if the toolkit supports the value, else the reason as a sentence. The caller frees it. */
char *compat_explain_architecture(const Toolkit *toolkit, const char *sm);
/* Uses only the compiler's name, such as "gcc-12", so the compiler need not be installed. */
char *compat_explain_compiler(const Toolkit *toolkit, const char *compiler);

gboolean compat_can_target(const Toolkit *toolkit, const char *sm);
gboolean compat_can_use(const Toolkit *toolkit, const char *compiler);
