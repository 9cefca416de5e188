/* Looks in a checkout's own files for what a test step's output and reports leave open. A file that a step
 * has written or changed does not count. */
#pragma once

#include "runners/report/junit.h"

typedef struct {
    const char *folder;
    gint64 commit_time;    /* no file of the checkout is newer, and the time of each is a whole second */
    const char *set_aside; /* what committed_files_set_aside filled; it may be NULL or not exist */
} CommittedFiles;

/* Call it before the checkout is replaced by `inputs`, a folder with a part of it. It copies to `set_aside`
 * what the functions below may need of the rest: the logs of which the build put a copy among the inputs,
 * and, if the step `has_reports`, the sources with doctest's decorators. */
gboolean committed_files_set_aside(const CommittedFiles *files, const char *inputs, gboolean has_reports,
                                   GError **error);

/* Whether each text is in one of the files, as a script that prints a log would show it. A text is whole
 * lines, and its first lines may be missing from a file's start. */
gboolean committed_files_hold_all(const CommittedFiles *files, const GPtrArray *texts);

/* doctest's report lists an expected failure like any other. This marks the JunitCases whose source gives
 * them may_fail, should_fail or expected_failures. */
void committed_files_mark_doctest_failures(const CommittedFiles *files, const GPtrArray *cases);
