/* Writes the objects of a new repository, without compression: zlib would take several times as long as the
 * rest of a checkout. The bytes depend only on the objects and their order, and not on how a mirror holds
 * them. */
#pragma once

#include "runners/checkout/libgit.h"

typedef struct ObjectWriter ObjectWriter;

/* `folder` is the repository's "objects". */
ObjectWriter *object_writer_new(const char *folder, GError **error);
void object_writer_free(ObjectWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectWriter, object_writer_free)

/* Add each object only once. object_writer_finish reports an error. A thread may run until that call. */
void object_writer_add(ObjectWriter *writer, git_odb_object *object);
/* Marks the pack as a partial clone's, so that git accepts that its commits name missing objects. */
gboolean object_writer_finish(ObjectWriter *writer, GError **error);
