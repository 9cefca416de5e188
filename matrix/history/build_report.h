/* Words a build and its comparison with the base as Markdown. A pull request's comment, `heddle compare
 * --markdown` and `heddle run --markdown` all show this text. */
#pragma once

#include "matrix/history/comparison.h"
#include "matrix/verdict/build.h"

/* GitHub takes 65,536 characters in a comment, and the other forges take more. */
#define BUILD_REPORT_MAX_BYTES 60000

/* All members are borrowed. */
typedef struct {
    const char *name; /* of the commit status */
    const Build *build;
    const GPtrArray *cells; /* the Cells that were compared */
    const Comparison *comparison;
    const GPtrArray *changes;
    gint64 base;                 /* 0 if there is none */
    guint unbuilt_base_commits;  /* as unbuilt_base_count gives it */
    gboolean lacks_base_kernels; /* as in a FigureComparison */
    /* Any of the rest may be NULL. */
    const char *base_commit;
    const char *site;          /* the dashboard's address */
    const char *files_url;     /* the forge's page of the commit's files, to which a path is added */
    const char *run_folder;    /* for a build with no daemon */
    GStrv secrets;             /* "NAME=VALUE", to be masked */
    gboolean follows_findings; /* the text replaces one that had findings */
    /* For readers who may not see the build. */
    gboolean hides_machine; /* give no more of an error's reason than a commit status does */
    gboolean hides_output;  /* quote no log and name no kernel */
} BuildReport;

/* Whether the build gives a pull request's author something to read: it did not pass, a cell fails that did
 * not fail in the base, or a figure that decides speed has changed. */
gboolean build_report_has_findings(const BuildReport *report);

/* At most BUILD_REPORT_MAX_BYTES long. The caller frees it. */
char *build_report_to_markdown(const BuildReport *report);
