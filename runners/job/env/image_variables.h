/* Gives a step the variables of its image. */
#pragma once

#include <glib.h>

/* Adds the image's variables to those that Heddle has set. Heddle's own values stay, and come first in a
 * search path; only the language and the time zone are the image's to choose. `of_image` may be NULL. */
void image_variables_add(GStrv *environment, char *const *of_image);
