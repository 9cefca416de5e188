/* The name of a container image, such as ubuntu:22.04 or registry.example.com/team/base@sha256:HEX. */
#pragma once

#include <glib.h>

#define DIGEST_PREFIX "sha256:"

typedef struct {
    char *text;        /* in full, as in docker.io/library/ubuntu:22.04 */
    char *repository;  /* docker.io/library/ubuntu */
    char *registry;    /* docker.io, or a host with its port */
    char *tag;         /* "latest" if neither this nor a digest was given; else it may be NULL */
    char *digest;      /* or NULL */
    gboolean loopback; /* whether the registry is on this machine's loopback */
} ImageReference;

/* Text that is no reference is a HEDDLE_ERROR_RECIPE. A reference can be given to a program as an argument:
 * it never looks like an option or a file. */
ImageReference *image_reference_parse(const char *text, GError **error);
void image_reference_free(ImageReference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageReference, image_reference_free)

gboolean image_digest_is_valid(const char *digest);

/* A scope is a registry, or a registry with the first parts of a repository's path: docker.io/nvidia. Returns
 * the scope as references spell it, which the caller frees, or NULL if the text is no scope. */
char *image_scope_parse(const char *text);
gboolean image_scope_contains(const char *scope, const ImageReference *reference);
