/* Gathers what a build's Markdown report tells of. */
#pragma once

#include "daemon/store/transaction.h"

typedef struct {
    gint64 build;
    gint64 base;               /* 0 for the nearest ancestor that has been built */
    const char *site;          /* the dashboard's address, or NULL */
    const char *run_folder;    /* for `heddle run`; else NULL */
    const char *failure;       /* why a build that passed counts as failed, or NULL */
    gboolean follows_findings; /* the text replaces one that had findings */
} ReportRequest;

/* Returns the Markdown, which the caller frees. `has_findings` may be NULL. */
char *report_write(Store *store, const ReportRequest *request, gboolean *has_findings, GError **error);
