/* Writes a commit's files into a new folder. libgit2's checkout takes four times as long as git's, so it gets
 * only the files that .gitattributes may convert. */
#pragma once

#include "runners/checkout/libgit.h"

typedef struct FileWriter FileWriter;

FileWriter *file_writer_new(const char *folder);
void file_writer_free(FileWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileWriter, file_writer_free)

/* Takes the entries of an index, in their order. `blob` is NULL for a submodule, which gets an empty folder.
 * A thread writes the files, and follows no link. */
void file_writer_add(FileWriter *writer, const git_index_entry *entry, git_odb_object *blob);
/* Waits for the files, and applies `eol` and `ident`. By now the folder's repository must hold the blobs. */
gboolean file_writer_finish(FileWriter *writer, git_repository *repository, git_index *index, GError **error);
