/* Writes a job's log to its file as the output comes, and counts its lines. The log is never held in
 * memory. */
#pragma once

#include "matrix/model/observations.h"

typedef struct JobLog JobLog;

/* Appends to what the file holds. Past `limit` bytes, only the last part of each step is kept. With `path`
 * NULL nothing is kept. */
JobLog *job_log_open(const char *path, gint64 limit, GError **error);
void job_log_free(JobLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobLog, job_log_free)

void job_log_write(JobLog *log, const char *data, gsize length);
/* Writes a line of Heddle's own, which starts with LOG_NOTE_PREFIX, even past the limit. Returns the line's
 * number. */
gint64 job_log_note(JobLog *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for a log that no job has open. */
void job_log_append_note(const char *path, const char *text);

/* The number of the line that is being written. */
gint64 job_log_line(const JobLog *log);
/* Ends a step's output. Returns FALSE if anything so far could not be written. */
gboolean job_log_flush(JobLog *log, GError **error);
/* What that left out of the step's output. */
LogCut job_log_last_cut(const JobLog *log);
/* The number that the next note will get. */
gint64 job_log_next_note_line(const JobLog *log);
/* Copies another file into the log. */
void job_log_include(JobLog *log, const char *path);

typedef struct {
    gint64 bytes, lines;
} LogSize;

LogSize job_log_size(const JobLog *log);
/* Makes a sparse file with the same size and number of lines as a log on another machine. A job that appends
 * to this file numbers its lines, and reaches its limit, as it would with the real log. */
gboolean job_log_make_placeholder(const char *path, LogSize size, GError **error);
