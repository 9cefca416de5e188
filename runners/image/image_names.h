/* Remembers what registries have said of a kept image: under which repositories and tags they serve it, and
 * to whom. A digest alone must not open a private image to a project that could not have pulled it. */
#pragma once

#include "runners/image/image_settings.h"
#include "runners/image/image_store.h"

/* In place of a user: with no login. */
#define ANONYMOUS ""

/* Records that the reference's repository served the image to this user. */
gboolean image_names_add_reader(const KeptImage *image, const ImageReference *reference, const char *user,
                                GError **error);
gboolean image_names_has_reader(const KeptImage *image, const ImageReference *reference, const char *user);

/* Records that the reference's tag now stands for this image, and for no other. */
gboolean image_names_set_tag(const char *store, const KeptImage *image, const ImageReference *reference,
                             GError **error);
/* The image that the tag last stood for, held; or NULL. */
KeptImage *image_names_find_tag(const char *store, const ImageReference *reference);

/* The image's references with a tag, and then those repositories that have none, each sorted. */
GStrv image_names_list(const KeptImage *image);
/* Whether the image was ever pulled from the reference's repository. */
gboolean image_names_has_repository(const KeptImage *image, const ImageReference *reference);
/* Records only that. */
gboolean image_names_add_repository(const KeptImage *image, const ImageReference *reference, GError **error);

/* Opens to a project's forks what a trusted build of that project has used, or to all forks what the operator
 * has installed. `subject` is a repository, or a setup layer's digest and hash. Call it after each trusted
 * use. */
gboolean image_names_open_to_forks(const ImageSettings *settings, const KeptImage *image, const char *subject,
                                   GError **error);
gboolean image_names_is_open_to_fork(const ImageSettings *settings, const char *subject);
