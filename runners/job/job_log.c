#include "runners/job/job_log.h"

#include "matrix/model/error.h"
#include "matrix/model/failure.h"

#include <errno.h>
#include <stdio.h>

#define TAIL_BYTES (256 * 1024)

struct JobLog {
    FILE *file;
    gint64 size, limit;
    gint64 lines; /* complete lines in the file */
    gboolean in_line;
    int write_error;

    /* The output past the limit since the last job_log_flush. */
    GString *tail;
    gint64 dropped_bytes, dropped_lines;

    /* Where the last step's output was cut, and how many lines were dropped. */
    gint64 cut_line, cut_lines;
    gboolean cut_in_line;
};

static gint64 count_lines(const char *data, gsize length)
{
    gint64 lines = 0;
    for (const char *at = data; (at = memchr(at, '\n', data + length - at)); at++)
        lines++;
    return lines;
}

static void count_written(JobLog *log, const char *data, gsize length)
{
    log->size += (gint64)length;
    log->lines += count_lines(data, length);
    if (length > 0)
        log->in_line = data[length - 1] != '\n';
}

static void put(JobLog *log, const char *data, gsize length)
{
    count_written(log, data, length);
    if (log->file && fwrite(data, 1, length, log->file) != length)
        log->write_error = errno;
}

static void read_through(JobLog *log, const char *path, void (*take)(JobLog *, const char *, gsize))
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char buffer[64 * 1024];
    for (gsize length; (length = fread(buffer, 1, sizeof buffer, file)) > 0;)
        take(log, buffer, length);
    fclose(file);
}

JobLog *job_log_open(const char *path, gint64 limit, GError **error)
{
    g_autoptr(JobLog) log = g_new(JobLog, 1);
    *log = (JobLog){.limit = limit, .tail = g_string_new(NULL)};
    if (path) {
        if (!(log->file = fopen(path, "ae"))) {
            heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write %s: %s", path, g_strerror(errno));
            return NULL;
        }
        setbuf(log->file, NULL);
        read_through(log, path, count_written);
    }
    return g_steal_pointer(&log);
}

void job_log_free(JobLog *log)
{
    if (log->file)
        fclose(log->file);
    g_string_free(log->tail, TRUE);
    g_free(log);
}

static void drop_from_tail(JobLog *log, gsize length)
{
    log->dropped_bytes += (gint64)length;
    log->dropped_lines += count_lines(log->tail->str, length);
    g_string_erase(log->tail, 0, (gssize)length);
}

void job_log_write(JobLog *log, const char *data, gsize length)
{
    gsize fitting = CLAMP(log->limit - log->size, 0, (gint64)length);
    put(log, data, fitting);
    g_string_append_len(log->tail, data + fitting, (gssize)(length - fitting));
    if (log->tail->len > 2 * TAIL_BYTES)
        drop_from_tail(log, log->tail->len - TAIL_BYTES);
}

void job_log_include(JobLog *log, const char *path)
{
    read_through(log, path, put);
}

gint64 job_log_note(JobLog *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "\r\n", ' ');
    va_end(arguments);
    g_autofree char *line = g_strconcat(log->in_line ? "\n" : "", LOG_NOTE_PREFIX, text, "\n", NULL);
    put(log, line, strlen(line));
    return log->lines;
}

void job_log_append_note(const char *path, const char *text)
{
    JobLog log = {.file = fopen(path, "a+e")};
    if (log.file && fseek(log.file, -1, SEEK_END) == 0) {
        log.in_line = fgetc(log.file) != '\n';
        fseek(log.file, 0, SEEK_END);
    }
    job_log_note(&log, "%s", text);
    if (log.file)
        fclose(log.file);
}

gint64 job_log_line(const JobLog *log)
{
    return log->lines + 1;
}

gboolean job_log_flush(JobLog *log, GError **error)
{
    log->cut_line = 0;
    if (log->dropped_bytes > 0) {
        g_autofree char *limit = g_format_size_full(log->limit, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *dropped = g_format_size_full(log->dropped_bytes, G_FORMAT_SIZE_IEC_UNITS);
        log->cut_lines = log->dropped_lines;
        log->cut_in_line = log->in_line;
        log->cut_line =
            job_log_note(log, "the log passed its limit of %s, so %s are left out here", limit, dropped);
    }
    put(log, log->tail->str, log->tail->len);
    g_string_truncate(log->tail, 0);
    log->dropped_bytes = log->dropped_lines = 0;
    return !log->write_error || heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                                            "the log could not be written: %s", g_strerror(log->write_error));
}

LogCut job_log_last_cut(const JobLog *log)
{
    return (LogCut){log->cut_line, log->cut_line - log->cut_in_line + log->cut_lines};
}

gint64 job_log_next_note_line(const JobLog *log)
{
    return job_log_line(log) + log->in_line;
}

LogSize job_log_size(const JobLog *log)
{
    return (LogSize){log->size, log->lines};
}

gboolean job_log_make_placeholder(const char *path, LogSize size, GError **error)
{
    FILE *file = fopen(path, "we");
    gboolean written = file && fseeko(file, size.bytes - size.lines, SEEK_SET) == 0;
    for (gint64 i = 0; written && i < size.lines; i++)
        written = putc('\n', file) != EOF;
    return (file && fclose(file) == 0 && written) ||
           heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write %s: %s", path, g_strerror(errno));
}
