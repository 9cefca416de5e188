#include "matrix/history/report_writer.h"

#include "matrix/model/secret_mask.h"
#include "matrix/model/text.h"

#define MOST_URL_BYTES 1000

void report_add_text(const ReportWriter *writer, void (*append)(GString *, const char *), const char *text)
{
    g_autofree char *masked = g_strdup(text);
    secret_mask_text(writer->report->secrets, &masked);
    append(writer->out, masked);
}

static char *file_url(const BuildReport *report, const char *path, gint64 line)
{
    g_autofree char *masked = g_strdup(path);
    secret_mask_text(report->secrets, &masked);
    if (!report->files_url || !path || !g_str_equal(masked, path))
        return NULL;
    GString *url = g_string_new(report->files_url);
    g_string_append_c(url, '/');
    g_string_append_uri_escaped(url, path, "/", FALSE);
    if (line)
        g_string_append_printf(url, "#L%" G_GINT64_FORMAT, line);
    return g_string_free(url, url->len > MOST_URL_BYTES);
}

void report_add_file_link(const ReportWriter *writer, const char *text, const char *path, gint64 line)
{
    g_autofree char *url = file_url(writer->report, path, line);
    g_string_append(writer->out, url ? "[" : "");
    report_add_text(writer, markdown_append_code, text);
    if (url)
        markdown_append_link_end(writer->out, url);
}

void report_add_dashboard_link(const ReportWriter *writer, const char *words, const char *page_format, ...)
{
    const char *site = writer->report->site;
    g_string_append_printf(writer->out, "%s%s", site ? "[" : "", words);
    if (!site)
        return;
    va_list arguments;
    va_start(arguments, page_format);
    g_autofree char *page = g_strdup_vprintf(page_format, arguments);
    va_end(arguments);
    g_autofree char *url = g_strconcat(site, "/#/", page, NULL);
    markdown_append_link_end(writer->out, url);
}

void report_add_left_out(const ReportWriter *writer, guint count, const char *noun)
{
    if (count > 0)
        g_string_append_printf(writer->out, "And %u more %s%s.\n\n", count, noun, text_plural(count));
}
