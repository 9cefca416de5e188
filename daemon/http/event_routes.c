/* Routes that stream state changes and growing logs, as server-sent events. */
#include "daemon/http/event_streams.h"
#include "daemon/http/query_filters.h"
#include "daemon/http/routes.h"
#include "daemon/store/cells.h"
#include "daemon/store/events.h"
#include "daemon/store/logs.h"
#include "matrix/model/each.h"

#define LOG_EVENT_BYTES (64 * 1024)
#define LONGEST_CHARACTER 4

/* Reads where the client left off. The header wins over the parameter, since a browser that reconnects sends
 * the header together with its original query. */
static gboolean read_cursor(const Request *request, const char *parameter, gint64 *position, GError **error)
{
    return query_filters_parse_number(parameter, request_parameter(request, parameter), position, error) &&
           query_filters_parse_number("Last-Event-ID", request_header(request, "Last-Event-ID"), position,
                                      error);
}

typedef struct {
    EventFilter filter;
    gint64 after;
    gboolean missed_some;
} EventCursor;

static json_t *event_to_json(const StateEvent *event)
{
    return json_pack("{sI ss ss so? sI ss so}", "id", (json_int_t)event->id, "kind", event->kind, "project",
                     event->project, "build", event->build ? json_integer(event->build) : NULL, "subject",
                     (json_int_t)event->subject, "state", event->state, "time", encode_time(event->time));
}

static gboolean write_events(const Request *request, gpointer state, GString *text)
{
    EventCursor *cursor = state;
    if (cursor->missed_some) {
        g_autoptr(json_t) nothing = json_object();
        event_streams_append(text, "reset", cursor->after, nothing);
        cursor->missed_some = FALSE;
    }
    g_autoptr(GPtrArray) events =
        store_list_events(request->store, &cursor->filter, request->visibility, &cursor->after, NULL);
    if (!events)
        return FALSE;
    EACH (const StateEvent, event, events) {
        g_autoptr(json_t) json = event_to_json(event);
        event_streams_append(text, event->kind, event->id, json);
    }
    return TRUE;
}

static gboolean follow_events(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    EventCursor cursor = {0};
    gint64 oldest, newest;
    if (!query_filters_read(request, &filters, error) ||
        !query_filters_parse_number("build", request_parameter(request, "build"), &cursor.filter.build,
                                    error) ||
        !store_find_event_range(request->store, &oldest, &newest, error))
        return FALSE;
    cursor.filter.project = filters.project;
    cursor.after = newest;
    if (!read_cursor(request, "after", &cursor.after, error))
        return FALSE;
    cursor.missed_some = cursor.after < oldest - 1 || cursor.after > newest;
    if (cursor.missed_some)
        cursor.after = newest;
    return reply_stream(request, write_events, g_memdup2(&cursor, sizeof cursor), error);
}

typedef struct {
    gint64 cell;
    gint64 offset;
} LogCursor;

/* Returns the length without a final UTF-8 character that is still incomplete. */
static gsize whole_characters(const char *bytes, gsize length)
{
    for (gsize tail = 1; tail < LONGEST_CHARACTER && tail <= length; tail++)
        if (bytes[length - tail] &&
            g_utf8_get_char_validated(bytes + length - tail, (gssize)tail) == (gunichar)-2)
            return length - tail;
    return length;
}

/* A stored log is read one chunk at a time, and a character may span two chunks. */
static gssize read_across_chunks(LogReader *reader, gint64 offset, char *bytes)
{
    gssize length = 0, got = 1;
    while (got > 0 && length < LOG_EVENT_BYTES)
        length += got =
            log_reader_read(reader, offset + length, bytes + length, LOG_EVENT_BYTES - length, NULL);
    return got < 0 ? -1 : length;
}

static gboolean write_log(const Request *request, gpointer state, GString *text)
{
    LogCursor *cursor = state;
    /* The state is read first: if it is final, the log that is read next is whole. */
    int cell_state = store_find_cell_state(request->store, cursor->cell, request->visibility);
    g_autoptr(LogReader) reader = cell_state < 0 ? NULL : log_reader_open(request->store, cursor->cell, NULL);
    g_autofree char *bytes = g_malloc(LOG_EVENT_BYTES);
    gssize length = reader ? read_across_chunks(reader, cursor->offset, bytes) : -1;
    if (length < 0)
        return FALSE;
    gboolean last = cell_state_is_final(cell_state) && cursor->offset >= log_reader_size(reader) - length;
    if (!last)
        length = (gssize)whole_characters(bytes, length);
    if (length > 0) {
        g_autofree char *valid = g_utf8_make_valid(bytes, length);
        g_autoptr(json_t) piece = json_pack("{sI ss}", "offset", (json_int_t)cursor->offset, "text", valid);
        event_streams_append(text, "log", cursor->offset += length, piece);
    }
    if (last) {
        g_autoptr(json_t) end = json_pack("{ss}", "state", CELL_STATE_NAMES[cell_state]);
        event_streams_append(text, "end", cursor->offset, end);
    }
    return !last;
}

static gboolean follow_log(Request *request, GError **error)
{
    LogCursor cursor = {request_id(request, 0), 0};
    g_autoptr(Cell) cell = store_find_log_owner(request->store, cursor.cell, request->visibility, error);
    return cell && read_cursor(request, "offset", &cursor.offset, error) &&
           reply_stream(request, write_log, g_memdup2(&cursor, sizeof cursor), error);
}

const Route EVENT_ROUTES[] = {
    {"GET", API "/events", follow_events, ACCESS_PUBLIC, "project build after", 0},
    {"GET", API "/cells/*/log/events", follow_log, ACCESS_PUBLIC, "offset", 0},
    {0},
};
