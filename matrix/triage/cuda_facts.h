/* Looks up what each CUDA release added and removed, and which architecture each feature needs. */
#pragma once

#include "matrix/model/axes.h"
#include "matrix/model/failure.h"

/* Looks the subject up in one table of rules/cuda_facts.yml. The first entry that matches sets `hint`, and
 * sets `category` if the entry has one. Entries that the axes rule out are skipped. `scope` and `axes` may
 * be NULL. */
void cuda_facts_look_up(const char *table, const char *scope, const char *subject, const Axes *axes,
                        Category *category, const char **hint);
/* A hint for any failure of the category, or NULL. */
const char *cuda_facts_hint(Category category);
