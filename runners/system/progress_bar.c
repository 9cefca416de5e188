#include "runners/system/progress_bar.h"

#include <unistd.h>

#define BAR "##############################"

void progress_bar_draw(ProgressBar *bar, gint64 done, gint64 total)
{
    int percent = total > 0 ? (int)(100 * MIN(done, total) / total) : 0;
    int width = sizeof BAR - 1;
    if (!bar->label || (bar->drawn && percent == bar->percent) || !isatty(STDERR_FILENO))
        return;
    g_printerr("\r  %-20s [%-*.*s] %3d%%", bar->label, width, width * percent / 100, BAR, percent);
    bar->drawn = TRUE;
    bar->percent = percent;
}

void progress_bar_end(const ProgressBar *bar, gint64 bytes, gboolean succeeded)
{
    g_autofree char *size = g_format_size(bytes);
    if (bar->drawn)
        g_printerr(" %s\n", size);
    else if (bar->label && succeeded)
        g_printerr("  %-20s %s\n", bar->label, size);
}
