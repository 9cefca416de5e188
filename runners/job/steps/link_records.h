/* Reads what the shim's records say of links: which failed for good, and for which architectures each
 * source's relocatable device code was linked. */
#pragma once

#include "matrix/model/compile.h"

typedef struct LinkRecords LinkRecords;

LinkRecords *link_records_new(void);
void link_records_free(LinkRecords *links);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkRecords, link_records_free)

/* Takes every line of the records but the last of each call. */
void link_records_read_line(LinkRecords *links, const char *line);
/* For a call that counts. `compiles` has a Compile for each of its sources, `folder` is its working
 * directory, and `errors` is what it printed if it failed, else NULL. */
void link_records_add_call(LinkRecords *links, const GPtrArray *compiles, const char *folder,
                           const char *errors);
/* For every call. */
void link_records_end_call(LinkRecords *links);

/* Fills `failed_links`, and the `linked_for` of each compile. */
void link_records_finish(const LinkRecords *links, CompileRecords *records);
