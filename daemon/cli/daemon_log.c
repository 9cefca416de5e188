#include "daemon/cli/daemon_log.h"

#include "daemon/cli/commands.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

gboolean daemon_log_is_journal(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return FALSE;
    g_autofree char *stream = g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return g_strcmp0(g_getenv("JOURNAL_STREAM"), stream) == 0;
}

/* systemd's journal adds the time itself, and reads a priority from the start of a line. */
static char *make_prefix(GLogLevelFlags level)
{
    int priority = level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL) ? LOG_ERR
                   : level & G_LOG_LEVEL_WARNING                      ? LOG_WARNING
                   : level & G_LOG_LEVEL_DEBUG                        ? LOG_DEBUG
                                                                      : LOG_INFO;
    if (daemon_log_is_journal(STDERR_FILENO))
        return g_strdup_printf("<%d>", priority);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    return g_strconcat(time,
                       priority == LOG_ERR       ? " error: "
                       : priority == LOG_WARNING ? " warning: "
                                                 : " ",
                       NULL);
}

static void write_line(const char *domain, GLogLevelFlags level, const char *message,
                       G_GNUC_UNUSED gpointer context)
{
    if (g_log_writer_default_would_drop(level, domain))
        return;
    g_autofree char *prefix = make_prefix(level);
    /* Text from a repository must not be able to start a line of its own. */
    g_autofree char *text = g_strdelimit(cli_printable(message), "\n", ' ');
    g_autofree char *line = g_strconcat(prefix, text, "\n", NULL);
    fputs(line, stderr);
}

void daemon_log_open(void)
{
    g_log_set_default_handler(write_line, NULL);
}
