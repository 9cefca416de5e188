#include "daemon/http/comparison_json.h"
#include "daemon/http/query_filters.h"
#include "daemon/http/range.h"
#include "daemon/http/reply.h"
#include "daemon/http/routes.h"
#include "daemon/store/cells.h"
#include "daemon/store/logs.h"
#include "daemon/store/manifests.h"
#include "matrix/model/each.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SEND_BLOCK_BYTES (64 * 1024)

static Cell *find_cell(const Request *request, GError **error)
{
    return store_find_cell(request->store, request_id(request, 0), request->visibility, error);
}

/* The caller frees the path. */
static char *artifact_file(const Request *request, const Cell *cell, const Artifact *artifact)
{
    g_autofree char *folder = store_artifacts_folder(request->store, cell->id);
    return g_build_filename(folder, artifact->path, NULL);
}

static gboolean show_cell(Request *request, GError **error)
{
    g_autoptr(Cell) cell = find_cell(request, error);
    if (!cell)
        return FALSE;
    json_t *json = cell_to_json(cell), *artifacts = json_object_get(json, "artifacts");
    for (guint i = 0; i < cell->outcome.artifacts->len; i++) {
        g_autofree char *path = artifact_file(request, cell, cell->outcome.artifacts->pdata[i]);
        if (access(path, F_OK) != 0 && errno == ENOENT)
            json_object_set_new(json_array_get(artifacts, i), "expired", json_true());
    }
    return reply_json(request, MHD_HTTP_OK, json);
}

static gboolean list_cells(Request *request, GError **error)
{
    g_auto(QueryFilters) filters = {0};
    CellFilter filter = {.state = request_parameter(request, "state")};
    if (!query_filters_read(request, &filters, error) ||
        !request_check_choice(request, "state", CELL_STATE_NAMES, error) ||
        !query_filters_parse_number("build", request_parameter(request, "build"), &filter.build, error))
        return FALSE;
    filter.project = filters.project;
    filter.axes = filters.axes;
    g_autoptr(GPtrArray) cells =
        store_list_cells(request->store, &filter, request->visibility, &filters.page, error);
    return cells && reply_page(request, cells, &filters.page, (Encoder)cell_to_json);
}

static gboolean show_nearest(Request *request, GError **error)
{
    g_autoptr(Cell) cell = find_cell(request, error);
    g_autoptr(NearestCells) nearest = cell ? compare_find_nearest(request->store, cell, error) : NULL;
    return nearest && reply_json(request, MHD_HTTP_OK, nearest_cells_to_json(nearest));
}

static gboolean show_manifest(Request *request, GError **error)
{
    g_autoptr(Cell) cell = find_cell(request, error);
    g_autoptr(Manifest) manifest = cell ? store_find_manifest(request->store, cell->id, error) : NULL;
    return manifest && reply_json(request, MHD_HTTP_OK, manifest_to_json(manifest));
}

typedef struct {
    LogReader *reader;
    Range range;
} LogTransfer;

static ssize_t read_log(void *context, uint64_t position, char *buffer, size_t room)
{
    const LogTransfer *transfer = context;
    gssize length = log_reader_read(transfer->reader, transfer->range.start + (gint64)position, buffer,
                                    MIN(room, transfer->range.length - position), NULL);
    return length > 0 ? length : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void end_log_transfer(void *context)
{
    LogTransfer *transfer = context;
    log_reader_free(transfer->reader);
    g_free(transfer);
}

static gboolean reply_log(Request *request, LogReader *(*open_log)(Store *, gint64, GError **),
                          GError **error)
{
    g_autoptr(Cell) cell =
        store_find_log_owner(request->store, request_id(request, 0), request->visibility, error);
    g_autoptr(LogReader) reader = cell ? open_log(request->store, cell->id, error) : NULL;
    if (!reader)
        return FALSE;
    if (log_reader_has_expired(reader))
        return reply_problem(request, MHD_HTTP_GONE,
                             "this log is no longer kept (retention.logs in config.yml)");
    gint64 size = log_reader_size(reader);
    Range range = range_parse(request_header(request, "Range"), size);
    if (range.kind == RANGE_UNSATISFIABLE) {
        reply_problem(request, MHD_HTTP_RANGE_NOT_SATISFIABLE, "the log ends before that range");
        reply_header(request, "Content-Range", "bytes */%" G_GINT64_FORMAT, size);
        return TRUE;
    }

    LogTransfer *transfer = g_new(LogTransfer, 1);
    *transfer = (LogTransfer){g_steal_pointer(&reader), range};
    reply_with(request, range.kind == RANGE_PART ? MHD_HTTP_PARTIAL_CONTENT : MHD_HTTP_OK,
               "text/plain; charset=utf-8",
               MHD_create_response_from_callback(range.length, SEND_BLOCK_BYTES, read_log, transfer,
                                                 end_log_transfer));
    reply_header(request, "Accept-Ranges", "bytes");
    if (range.kind == RANGE_PART)
        reply_header(request, "Content-Range",
                     "bytes %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, range.start,
                     range.start + range.length - 1, size);
    return TRUE;
}

static gboolean send_log(Request *request, GError **error)
{
    return reply_log(request, log_reader_open, error);
}

static gboolean send_fetch_log(Request *request, GError **error)
{
    return reply_log(request, log_reader_open_fetch, error);
}

static gboolean send_artifact(Request *request, GError **error)
{
    g_autoptr(Cell) cell = find_cell(request, error);
    if (!cell)
        return FALSE;
    EACH (const Artifact, artifact, cell->outcome.artifacts) {
        if (!g_str_equal(artifact->path, request->arguments[1]))
            continue;
        g_autofree char *path = artifact_file(request, cell, artifact);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file < 0 && errno == ENOENT)
            return reply_problem(request, MHD_HTTP_GONE,
                                 "this artifact is no longer kept (retention.artifacts in config.yml)");
        if (file < 0)
            return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot read the artifact: %s",
                               g_strerror(errno));
        g_autofree char *name = g_path_get_basename(artifact->path);
        g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
        reply_with(request, MHD_HTTP_OK, "application/octet-stream",
                   MHD_create_response_from_fd64(artifact->size, file));
        reply_header(request, "Content-Disposition", "attachment; filename*=UTF-8''%s", escaped);
        return TRUE;
    }
    return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "there is no such artifact");
}

const Route CELL_ROUTES[] = {
    {"GET", API "/cells", list_cells, ACCESS_PUBLIC, "project build state axis.* limit cursor", 0},
    {"GET", API "/cells/*/nearest", show_nearest, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/cells/*", show_cell, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/cells/*/log", send_log, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/cells/*/fetch-log", send_fetch_log, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/cells/*/manifest", show_manifest, ACCESS_PUBLIC, NULL, 0},
    {"GET", API "/cells/*/artifacts/**", send_artifact, ACCESS_PUBLIC, NULL, 0},
    {0},
};
