/* Lists the optional parts of a toolkit, which a recipe asks for with `needs`. */
#pragma once

#include <glib.h>

#define COMPONENT_MAX_PARTS 4

/* The lists end with NULL. */
typedef struct {
    const char *name;
    const char *header; /* relative to the toolkit's include folder; exists exactly when the component does */
    /* The component's package, and the packages of the libraries that it links against. */
    const char *conda_packages[COMPONENT_MAX_PARTS + 1];
    /* The same, as keys of NVIDIA's archive manifest. The first is the component itself; a release may
     * lack the others. */
    const char *archives[COMPONENT_MAX_PARTS + 1];
    const char *includes; /* a pattern for the #include paths that show a project needs it */
    const char
        *older_archive; /* holds the component in releases that lack the first of `archives`; or NULL */
} Component;

/* Ends with a row whose name is NULL. */
extern const Component COMPONENTS[];

/* NULL if there is none. */
const Component *component_find(const char *name);
