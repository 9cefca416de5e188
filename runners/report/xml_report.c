#include "runners/report/xml_report.h"

#include "matrix/model/error.h"

#include <expat.h>

typedef struct {
    XML_Parser parser;
    const XmlHandlers *handlers;
    gpointer context;
    const char *stop_reason; /* why parsing was stopped, or NULL */
    int depth;
} XmlReader;

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(attributes[0], name))
            return attributes[1];
    return "";
}

static void stop_parsing(XmlReader *reader, const char *stop_reason)
{
    reader->stop_reason = stop_reason;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *context, const char *element, const char **attributes)
{
    XmlReader *reader = context;
    const char *refusal =
        ++reader->depth > XML_REPORT_MAX_DEPTH
            ? "its elements are nested more than " G_STRINGIFY(XML_REPORT_MAX_DEPTH) " deep"
            : reader->handlers->on_start(reader->context, reader->depth, element, attributes);
    if (refusal)
        stop_parsing(reader, refusal);
}

static void on_end(void *context, G_GNUC_UNUSED const char *element)
{
    XmlReader *reader = context;
    if (reader->handlers->on_end && !reader->stop_reason)
        reader->handlers->on_end(reader->context, reader->depth);
    reader->depth--;
}

static void on_text(void *context, const char *text, int length)
{
    XmlReader *reader = context;
    if (reader->handlers->on_text)
        reader->handlers->on_text(reader->context, reader->depth, text, length);
}

static void on_doctype(void *context, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *system_id,
                       G_GNUC_UNUSED const char *public_id, int has_declarations)
{
    if (has_declarations)
        stop_parsing(context, "it declares entities in a DOCTYPE, which a report may not");
}

static const char *explain(const XmlReader *reader)
{
    enum XML_Error code = XML_GetErrorCode(reader->parser);
    if (reader->stop_reason)
        return reader->stop_reason;
    if (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN || code == XML_ERROR_PARTIAL_CHAR ||
        code == XML_ERROR_UNCLOSED_CDATA_SECTION)
        return REPORT_CUT_SHORT;
    return XML_ErrorString(code);
}

gboolean xml_report_parse(const char *name, const char *text, gsize length, const XmlHandlers *handlers,
                          gpointer context, GError **error)
{
    XmlReader reader = {.parser = XML_ParserCreate(NULL), .handlers = handlers, .context = context};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    gboolean parsed = XML_Parse(reader.parser, text, (int)length, XML_TRUE) == XML_STATUS_OK;
    /* Debian 12's expat lacks the function that replaces this one. */
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    unsigned long line = XML_GetCurrentLineNumber(reader.parser);
    G_GNUC_END_IGNORE_DEPRECATIONS
    if (!parsed)
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s:%lu: %s", name, line, explain(&reader));
    XML_ParserFree(reader.parser);
    return parsed;
}
