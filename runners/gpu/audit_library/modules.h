/* Which of the driver's modules and libraries hold prebuilt code: code from a file that last changed before
 * the cell's build began. A test may load an installed copy of the project, whose kernels have the same
 * names as the cell's. Code that comes from no file is not prebuilt. */
#pragma once

#include <stdbool.h>

/* Call it while the program still owns the image. */
void modules_add_image(void *module, const void *image);
void modules_add_file(void *module, const char *path);
/* The module holds the code of the library. */
void modules_add_alias(void *module, void *library);
void modules_remove(void *module);

bool modules_is_prebuilt(void *module);
