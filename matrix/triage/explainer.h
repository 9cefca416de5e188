/* Finds the failures in a pasted log that may be any project's. It reads the log with each project's rules,
 * and keeps the reading whose cause that project has had. */
#pragma once

#include "matrix/triage/triage.h"

typedef struct Explainer Explainer;

/* `rules` are for a log that is not recognised as a project's. They may be NULL, and must outlive the
 * Explainer. */
Explainer *explainer_new(const TriageRules *rules);
void explainer_free(Explainer *explainer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explainer, explainer_free)

/* Takes ownership of the rules. Call it before the log is fed. */
void explainer_add_project(Explainer *explainer, const char *project, TriageRules *rules);
void explainer_feed(Explainer *explainer, const char *data, gsize length);

typedef gboolean (*HasSignature)(const char *project, const char *signature, gpointer context);

/* Ends the log and returns its Failures, which the caller owns. Sets `project` to the name of the project
 * whose rules found them, or to NULL. The Explainer owns that name. */
GPtrArray *explainer_finish(Explainer *explainer, HasSignature has_signature, gpointer context,
                            const char **project);
