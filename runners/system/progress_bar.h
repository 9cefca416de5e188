/* Shows on standard error how far a download or the like has got. Only a terminal gets the bar. */
#pragma once

#include <glib.h>

/* Start with (ProgressBar){.label = ...}. With no label, nothing is shown. */
typedef struct {
    const char *label;
    gboolean drawn;
    int percent;
} ProgressBar;

void progress_bar_draw(ProgressBar *bar, gint64 done, gint64 total);
/* Ends the bar's line with the size. Where there is no bar, work that `succeeded` gets a line instead. */
void progress_bar_end(const ProgressBar *bar, gint64 bytes, gboolean succeeded);
