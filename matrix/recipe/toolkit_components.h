/* The optional parts of a toolkit, which a recipe asks for with `needs`. */
#pragma once

#include <glib.h>

#define COMPONENT_MAX_PARTS 4

/* The lists end with NULL. */
typedef struct {
    const char *name;
    const char *header; /* present, relative to the toolkit's include folder, exactly when the component is */
    /* With the libraries that it links against. */
    const char *conda_packages[COMPONENT_MAX_PARTS + 1];
    /* Keys of NVIDIA's archive manifest, likewise. The first is the component itself; a release may lack the
     * others. */
    const char *archives[COMPONENT_MAX_PARTS + 1];
    const char *includes; /* a pattern for the #include paths that show a project needs it */
    const char
        *older_archive; /* holds the component in releases that lack the first of `archives`; or NULL */
} Component;

/* Ends with a row whose name is NULL. */
extern const Component COMPONENTS[];

/* NULL if there is none. */
const Component *component_find(const char *name);
