/* Reads the properties of CTest's tests from the scripts that CMake generates. CTest's log and its report do
 * not show them. */
#pragma once

#include <glib.h>

/* Adds to the set the names of the tests that the script gives WILL_FAIL. The set must free its keys. */
void ctest_properties_find_will_fail(const char *script, GHashTable *names);
/* The same for all the scripts in a build folder, in a new set. */
GHashTable *ctest_properties_read_will_fail(const char *build_folder);
