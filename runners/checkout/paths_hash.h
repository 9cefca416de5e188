/* Hashes all that a build depends on in a commit, as far as the recipe's `paths` says. Two commits with the
 * same hash get the same verdict. It reads git's trees, and no checkout. */
#pragma once

#include "matrix/model/source.h"
#include "matrix/recipe/recipe.h"
#include "runners/checkout/revision.h"

/* The hash covers the name, mode and contents of
 * - each file that `paths` admits, and each submodule in which it may admit one;
 * - what a symbolic link among those files leads to;
 * - the recipe, the lock, and the files that tell git how to check the others out;
 * - everything outside the project's folder, if that is not the top of the repository.
 *
 * `recipe` is the parsed `recipe_text`, and `recipe_file` is as in recipe_file.h. Returns NULL if the recipe
 * has no `paths`, if they admit no file, or if the commit cannot be read. The caller frees the hash. */
char *paths_hash_make(const Revision *revision, const Source *source, const Recipe *recipe,
                      const char *recipe_text, const char *recipe_file);
