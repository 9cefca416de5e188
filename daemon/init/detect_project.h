/* Detects a project's build system and needs from its files. It only reads the files, and runs nothing. */
#pragma once

#include "matrix/model/error.h"

/* In order of preference: a system that wraps another comes first. */
typedef enum {
    SYSTEM_PYTORCH,
    SYSTEM_CARGO,
    SYSTEM_CMAKE,
    SYSTEM_MESON,
    SYSTEM_MAKE,
} BuildSystem;

extern const char *const BUILD_SYSTEM_NAMES[];

typedef struct {
    BuildSystem system;
    /* The text of the system's top file, and of all its build files, without comment lines. */
    GString *top_file, *build_files;
    GHashTable *headers; /* the set of what sources #include */
    GHashTable *files;   /* the set of the project's paths */
    gboolean has_tests;  /* whether the sources have tests that pytest or Cargo would find */
    gboolean uses_card;  /* whether any source launches a kernel or asks for a device */
} DetectedProject;

/* A folder with no build system that Heddle knows is a HEDDLE_ERROR_NOT_FOUND. */
DetectedProject *detect_project(const char *folder, GError **error);
void detected_project_free(DetectedProject *detected);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DetectedProject, detected_project_free)

/* Patterns work on bytes, with ^ and $ at every line. */
gboolean text_matches(const char *text, const char *pattern);
/* The first group of each match, in order. The caller frees them. */
GStrv text_find_all(const char *text, const char *pattern);
/* Whether a string of the set matches. */
gboolean set_matches(GHashTable *set, const char *pattern);
