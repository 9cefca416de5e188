/* Helpers for strings, whole files and sets in the shim, which has no GLib. The shim is short-lived, so
 * nothing is freed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Ends in a NUL that is not counted. `data` is NULL for a file that could not be read. */
typedef struct {
    char *data;
    size_t length;
} Text;

/* Says what the shim cannot use, with errno, and exits. */
_Noreturn void die(const char *what);

__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
void *new_zeroed(size_t size);
char *in_wrapper_dir(const char *name);
bool starts_with(const char *text, const char *prefix);
/* Each list ends in NULL. */
bool is_one_of(const char *text, const char *const *list);
bool starts_with_one_of(const char *text, const char *const *list);
size_t words_count(char **words);
/* A copy of `words` with `word` inserted at `position`. */
char **words_insert(char **words, size_t position, char *word);
/* The parts of a copy of `text`, without empty ones. */
char **words_split(const char *text, const char *separators);

/* Runs a program, and returns the first line that it prints, or "". */
char *ask_program(const char *program, char **arguments);

/* A stream that fills the text, which is complete after a flush. */
FILE *text_open(Text *text);
Text text_read(const char *path);
bool text_write(const char *path, Text text);

/* A sorted set of strings. */
typedef struct {
    void *tree;
} Set;

/* Keeps the pointer. */
void set_add(Set *set, const char *member);
bool set_has(const Set *set, const char *member);
/* The set's members, one per line. */
Text set_to_text(const Set *set);
