/* Parses an untrusted XML report, and words its errors. */
#pragma once

#include <glib.h>

#define XML_REPORT_MAX_DEPTH 64
#define REPORT_CUT_SHORT "the report is cut short; the program that writes it may have crashed"

/* `depth` is 1 for the root. Only `on_start` is required. */
typedef struct {
    /* Returns why the report is refused, or NULL. */
    const char *(*on_start)(gpointer context, int depth, const char *element, const char **attributes);
    void (*on_end)(gpointer context, int depth);
    void (*on_text)(gpointer context, int depth, const char *text, int length);
} XmlHandlers;

/* Messages call the report `name`. */
gboolean xml_report_parse(const char *name, const char *text, gsize length, const XmlHandlers *handlers,
                          gpointer context, GError **error);

/* "" if the element lacks it. */
const char *xml_attribute(const char **attributes, const char *name);
