/* Routes for signatures: their history and notes, search, explain and reclassify. */
#include "daemon/http/edit_conflict.h"
#include "daemon/http/query_filters.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/http/signature_json.h"
#include "daemon/service/annotate_signature.h"
#include "daemon/service/explain.h"
#include "daemon/service/reclassify.h"
#include "daemon/store/regressions.h"

#define MAX_LOG_BYTES (32 * 1024 * 1024)
#define MAX_NOTE_BYTES 10000
#define MAX_TERMS 32
#define LATEST_SHOWN 20
/* The search index holds trigrams, so it cannot find a shorter term. */
#define SHORTEST_TERM 3

static gboolean list_signatures(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    if (!query_filters_read(request, &filters, error))
        return FALSE;
    g_autoptr(GPtrArray) summaries = store_list_signatures(request->store, filters.project, filters.category,
                                                           request->visibility, &filters.page, error);
    return summaries && reply_page(request, summaries, &filters.page, (Encoder)signature_summary_to_json);
}

/* The signature, with its latest regressions and sightings. `project` may be 0. */
static json_t *describe_signature(const Request *request, const char *signature, gint64 project,
                                  GError **error)
{
    g_autoptr(SignatureSummary) summary =
        store_find_signature(request->store, signature, project, request->visibility, error);
    if (!summary)
        return NULL;
    Page page = {G_MAXINT64, LATEST_SHOWN - 1};
    RegressionFilter its_regressions = {.project = project, .signature = summary->signature};
    SightingFilter its_sightings = {.project = project, .signature = summary->signature};
    g_autoptr(GPtrArray) regressions =
        store_list_regressions(request->store, &its_regressions, request->visibility, &page, error);
    g_autoptr(GPtrArray) sightings =
        regressions ? store_list_sightings(request->store, &its_sightings, request->visibility, &page, error)
                    : NULL;
    if (!sightings)
        return NULL;
    json_t *json = signature_summary_to_json(summary);
    json_object_set_new(json, "regressions", encode_list(regressions, (Encoder)regression_to_json));
    json_object_set_new(json, "timeline", encode_list(sightings, (Encoder)sighting_to_json));
    return json;
}

static gboolean show_signature(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    json_t *signature = query_filters_read(request, &filters, error)
                            ? describe_signature(request, request->arguments[0], filters.project, error)
                            : NULL;
    return signature && reply_json(request, MHD_HTTP_OK, signature);
}

/* Splits the query into words and "quoted phrases". Terms that are too short to look up are dropped, so that
 * a search for a pasted log line finds that line. */
static GStrv split_terms(const char *query, GError **error)
{
    g_autoptr(GRegex) term = g_regex_new("(?|\"([^\"]*)\"|([^\\s\"]+))", 0, 0, NULL);
    g_autoptr(GStrvBuilder) terms = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    int count = 0;
    for (g_regex_match(term, query, 0, &match); g_match_info_matches(match) && count < MAX_TERMS;
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 1);
        if (g_utf8_strlen(text, -1) >= SHORTEST_TERM) {
            g_strv_builder_add(terms, text);
            count++;
        }
    }
    if (count == 0)
        heddle_fail(error, HEDDLE_ERROR_USAGE, "a search needs a word of at least %d characters",
                    SHORTEST_TERM);
    return count ? g_strv_builder_end(terms) : NULL;
}

static gboolean search(Request *request, GError **error)
{
    const char *query = request_parameter(request, "q");
    g_auto(QueryFilters) filters = {0};
    g_auto(GStrv) terms = NULL;
    if (!query_filters_read(request, &filters, error) || (query && !(terms = split_terms(query, error))))
        return FALSE;
    SightingFilter filter = {filters.project, request_parameter(request, "signature"), filters.category,
                             filters.since, terms};
    g_autoptr(GPtrArray) sightings =
        store_list_sightings(request->store, &filter, request->visibility, &filters.page, error);
    return sightings && reply_page(request, sightings, &filters.page, (Encoder)sighting_to_json);
}

static Note *change_note(Store *store, gint64 project, const char *signature, const NoteChange *change,
                         const json_t *expected, GError **error)
{
    /* No other request may change the note between the check and the write. */
    static GMutex changing;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&changing);
    g_autoptr(Note) before = NULL;
    if (!store_find_note(store, project, signature, &before, error))
        return NULL;
    g_autoptr(json_t) current = note_to_json(before);
    return edit_conflict_check(expected, current, error)
               ? annotate_signature(store, project, signature, change, error)
               : NULL;
}

static gboolean annotate(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {{"note", JSON_STRING, FALSE},
                                       {"issue", JSON_STRING, FALSE},
                                       {"muted_until", JSON_STRING, FALSE},
                                       {"expected", JSON_OBJECT, FALSE},
                                       {0}};
    g_autoptr(Project) project = request_project(request, request->arguments[0], SCOPE_TRIGGER, error);
    g_autoptr(json_t) changes = project ? request_object(request, FIELDS, error) : NULL;
    gint64 until = 0;
    if (!changes || !query_filters_parse_end("muted_until", peek_text(changes, "muted_until"), &until, error))
        return FALSE;
    const char *issue = peek_text(changes, "issue");
    if (issue && !g_regex_match_simple("\\Ahttps?://[^\\s[:cntrl:]]{1,2000}\\z", issue, G_REGEX_CASELESS, 0))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "\"issue\" must be an http or https URL");
    if (json_string_length(json_object_get(changes, "note")) > MAX_NOTE_BYTES)
        return heddle_fail(error, HEDDLE_ERROR_TOO_LARGE, "a note may have at most %d bytes", MAX_NOTE_BYTES);
    NoteChange change = {
        .sets_text = json_object_get(changes, "note") != NULL,
        .sets_issue = json_object_get(changes, "issue") != NULL,
        .sets_muted_until = json_object_get(changes, "muted_until") != NULL,
        .text = peek_text(changes, "note"),
        .issue = issue,
        .muted_until = until,
    };
    g_autofree char *signature = g_ascii_strdown(request->arguments[1], -1);
    g_autoptr(Note) note = change_note(request->store, project->id, signature, &change,
                                       json_object_get(changes, "expected"), error);
    return note && reply_json(request, MHD_HTTP_OK, note_to_json(note));
}

/* Returns JSON's null if the signature has not been seen before. */
static json_t *find_history(const Request *request, const Failure *failure, gint64 project, GError **error)
{
    if (failure->category == CATEGORY_UNKNOWN)
        return json_null();
    g_autoptr(GError) problem = NULL;
    json_t *history = describe_signature(request, failure->signature, project, &problem);
    if (history || heddle_error_code(problem) == HEDDLE_ERROR_NOT_FOUND)
        return history ? history : json_null();
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

static gboolean explain(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    if (!query_filters_read(request, &filters, error))
        return FALSE;
    g_autofree char *recognised = NULL;
    g_autoptr(GPtrArray) failures =
        explain_log(request->store, request->body, filters.project, request->visibility, &recognised, error);
    if (!failures)
        return FALSE;

    g_autoptr(json_t) explained = encode_list(failures, (Encoder)failure_to_json);
    for (guint i = 0; i < failures->len; i++) {
        json_t *history = find_history(request, failures->pdata[i], filters.project, error);
        if (!history)
            return FALSE;
        json_object_set_new(json_array_get(explained, i), "history", history);
    }
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{sO ss?}", "failures", explained, "project",
                                filters.project ? request_parameter(request, "project") : recognised));
}

static gboolean reclassify(Request *request, GError **error)
{
    static const BodyField FIELDS[] = {
        {"project", JSON_STRING, FALSE}, {"all", JSON_TRUE, FALSE}, {"cursor", JSON_STRING, FALSE}, {0}};
    g_autoptr(json_t) body = request_object(request, FIELDS, error);
    Reclassification work = {.all = decode_boolean(body, "all")};
    if (!body || !query_filters_parse_number("cursor", peek_text(body, "cursor"), &work.after, error))
        return FALSE;
    const char *name = peek_text(body, "project");
    g_autoptr(Project) project = name ? request_project(request, name, SCOPE_ADMIN, error) : NULL;
    work.project = project ? project->id : 0;
    if ((name ? !project : !request_allow(request, SCOPE_ADMIN, 0, error)) ||
        !reclassify_builds(request->store, &work, error))
        return FALSE;
    g_autofree char *next = work.done ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, work.after);
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{si si ss? si}", "builds", work.builds, "changed", work.changed, "next",
                                next, "version", TRIAGE_VERSION));
}

const Route SIGNATURE_ROUTES[] = {
    {"GET", API "/signatures", list_signatures, ACCESS_PUBLIC, "project category limit cursor", 0},
    {"GET", API "/signatures/*", show_signature, ACCESS_PUBLIC, "project", 0},
    {"PATCH", API "/projects/*/signatures/*", annotate, ACCESS_TOKEN, NULL, 0},
    {"GET", API "/search", search, ACCESS_PUBLIC, "q project signature category since limit cursor", 0},
    {"POST", API "/explain", explain, ACCESS_TOKEN, "project", MAX_LOG_BYTES},
    {"POST", API "/reclassify", reclassify, ACCESS_TOKEN, NULL, 0},
    {0},
};
