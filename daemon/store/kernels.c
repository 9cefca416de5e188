#include "daemon/store/kernels.h"

#include "daemon/store/rows.h"
#include "matrix/model/each.h"

#include <zstd.h>

/* A chunk ends after about one name in so many. The names decide where, so that a kernel that comes, goes or
 * changes leaves every other chunk as it was. Larger chunks would compress better, and make a change cost
 * more. */
#define KERNELS_PER_CHUNK 8
#define MAX_KERNELS_PER_CHUNK 64
/* `uses` counts from here. SQLite stores small numbers in fewer bytes, and a row that grows can split its
 * page. */
#define NO_USES (1 << 24)
#define HASH_BYTES 16
#define COMPRESSION_LEVEL 3

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

typedef struct {
    Transaction *transaction;
    ZSTD_CCtx *compressor;
    gint64 project;
    gint64 added_bytes;
} Saving;

/* The text of one chunk. */
typedef struct {
    char *text;
    GBytes *hash;
} Chunk;

static void chunk_free(Chunk *chunk)
{
    g_free(chunk->text);
    g_bytes_unref(chunk->hash);
    g_free(chunk);
}

static GBytes *finish_hash(GChecksum *checksum)
{
    guint8 digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    return g_bytes_new(digest, HASH_BYTES);
}

static Chunk *chunk_new(const json_t *kernels)
{
    Chunk *chunk = g_new(Chunk, 1);
    chunk->text = encode_document(kernels);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)chunk->text, -1);
    chunk->hash = finish_hash(checksum);
    return chunk;
}

static gboolean ends_chunk(const Kernel *kernel)
{
    /* The multiplier spreads the hashes of names that differ in one digit. */
    guint32 mixed = (g_str_hash(kernel->name) + g_str_hash(kernel->sm)) * 2654435761U;
    return mixed < G_MAXUINT32 / KERNELS_PER_CHUNK;
}

static GPtrArray *cut_into_chunks(const KernelList *list)
{
    GPtrArray *chunks = g_ptr_array_new_with_free_func((GDestroyNotify)chunk_free);
    g_autoptr(json_t) kernels = json_array();
    for (guint i = 0; i < list->kernels->len; i++) {
        const Kernel *kernel = list->kernels->pdata[i];
        json_array_append_new(kernels, kernel_to_stored_json(kernel));
        if (ends_chunk(kernel) || json_array_size(kernels) == MAX_KERNELS_PER_CHUNK ||
            i + 1 == list->kernels->len) {
            g_ptr_array_add(chunks, chunk_new(kernels));
            json_array_clear(kernels);
        }
    }
    return chunks;
}

static GBytes *compress(Saving *saving, const void *data, gsize size)
{
    gsize room = ZSTD_compressBound(size);
    void *frame = g_malloc(room);
    gsize length = ZSTD_compressCCtx(saving->compressor, frame, room, data, size, COMPRESSION_LEVEL);
    if (ZSTD_isError(length)) {
        transaction_fail(saving->transaction, HEDDLE_ERROR_INTERNAL, "cannot compress the kernels: %s",
                         ZSTD_getErrorName(length));
        length = 0;
    }
    saving->added_bytes += (gint64)length;
    return g_bytes_new_take(frame, length);
}

static void add_number(GByteArray *numbers, gint64 number)
{
    g_byte_array_append(numbers, (const guint8 *)&(gint64){GINT64_TO_LE(number)}, sizeof number);
}

static gint64 use_chunk(Saving *saving, const Chunk *chunk)
{
    Transaction *transaction = saving->transaction;
    gint64 id = sql_number(
        transaction, sql_query(transaction, "SELECT id FROM kernel_chunks WHERE project = ? AND hash = ?",
                               "ib", saving->project, chunk->hash));
    if (id) {
        sql_run(transaction, "UPDATE kernel_chunks SET uses = uses + 1 WHERE id = ?", "i", id);
        return id;
    }
    g_autoptr(GBytes) frame = compress(saving, chunk->text, strlen(chunk->text));
    sql_run(transaction, "INSERT INTO kernel_chunks (project, hash, uses, kernels) VALUES (?, ?, ?, ?)",
            "ibdb", saving->project, chunk->hash, NO_USES + 1, frame);
    return sql_inserted_id(transaction);
}

static gint64 insert_list(Saving *saving, GBytes *hash, const GPtrArray *chunks, const GByteArray *launches)
{
    g_autoptr(GByteArray) steps = g_byte_array_new();
    gint64 previous = 0;
    EACH (const Chunk, chunk, chunks) {
        gint64 id = use_chunk(saving, chunk);
        add_number(steps, id - previous);
        previous = id;
    }
    g_autoptr(GBytes) packed_steps = compress(saving, steps->data, steps->len);
    g_autoptr(GBytes) packed_launches = compress(saving, launches->data, launches->len);
    sql_run(saving->transaction,
            "INSERT INTO kernel_lists (project, hash, chunks, launches) VALUES (?, ?, ?, ?)", "ibbb",
            saving->project, hash, packed_steps, packed_launches);
    return sql_inserted_id(saving->transaction);
}

struct EncodedKernels {
    GPtrArray *chunks; /* Chunk */
    GByteArray *launches;
    GBytes *hash;
};

EncodedKernels *kernels_encode(const KernelList *list)
{
    if (!list || list->kernels->len == 0)
        return NULL;
    EncodedKernels *encoded = g_new(EncodedKernels, 1);
    *encoded = (EncodedKernels){cut_into_chunks(list), g_byte_array_new(), NULL};
    EACH (const Kernel, kernel, list->kernels)
        add_number(encoded->launches, kernel->launches);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    EACH (const Chunk, chunk, encoded->chunks)
        g_checksum_update(checksum, g_bytes_get_data(chunk->hash, NULL), HASH_BYTES);
    g_checksum_update(checksum, encoded->launches->data, encoded->launches->len);
    encoded->hash = finish_hash(checksum);
    return encoded;
}

void encoded_kernels_free(EncodedKernels *encoded)
{
    g_ptr_array_unref(encoded->chunks);
    g_byte_array_unref(encoded->launches);
    g_bytes_unref(encoded->hash);
    g_free(encoded);
}

static gint64 intern_list(Saving *saving, const EncodedKernels *list)
{
    Transaction *transaction = saving->transaction;
    gint64 id = sql_number(
        transaction, sql_query(transaction, "SELECT id FROM kernel_lists WHERE project = ? AND hash = ?",
                               "ib", saving->project, list->hash));
    return id ? id : insert_list(saving, list->hash, list->chunks, list->launches);
}

void kernels_save(Transaction *transaction, gint64 cell, const EncodedKernels *list)
{
    kernels_remove(transaction, cell);
    gint64 project =
        sql_number(transaction,
                   sql_query(transaction,
                             "SELECT project FROM cells JOIN builds ON builds.id = build WHERE cells.id = ?",
                             "i", cell));
    if (!project || !list)
        return;
    g_autoptr(ZSTD_CCtx) compressor = ZSTD_createCCtx();
    Saving saving = {transaction, compressor, project, 0};
    gint64 id = intern_list(&saving, list);
    sql_run(transaction, "INSERT INTO cell_kernels (cell, list, bytes) VALUES (?, ?, ?)", "iii", cell, id,
            saving.added_bytes);
}

static void fail_as_damaged(Transaction *transaction)
{
    transaction_fail(transaction, HEDDLE_ERROR_INTERNAL, "a list of kernels in the database is damaged");
}

static GBytes *column_decompressed(Transaction *transaction, ZSTD_DCtx *decompressor, sqlite3_stmt *row,
                                   int column)
{
    const void *frame = sqlite3_column_blob(row, column);
    gsize length = sqlite3_column_bytes(row, column), size = ZSTD_getFrameContentSize(frame, length);
    g_autofree void *data = size <= G_MAXINT ? g_try_malloc(size) : NULL;
    if (data && ZSTD_decompressDCtx(decompressor, data, size, frame, length) == size)
        return g_bytes_new_take(g_steal_pointer(&data), size);
    fail_as_damaged(transaction);
    return g_bytes_new(NULL, 0);
}

static GArray *column_numbers(Transaction *transaction, ZSTD_DCtx *decompressor, sqlite3_stmt *row,
                              int column)
{
    g_autoptr(GBytes) bytes = column_decompressed(transaction, decompressor, row, column);
    const gint64 *stored = g_bytes_get_data(bytes, NULL);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof *stored);
    for (gsize i = 0; i < g_bytes_get_size(bytes) / sizeof *stored; i++)
        g_array_append_vals(numbers, &(gint64){GINT64_FROM_LE(stored[i])}, 1);
    return numbers;
}

static GArray *column_chunk_ids(Transaction *transaction, ZSTD_DCtx *decompressor, sqlite3_stmt *row,
                                int column)
{
    GArray *ids = column_numbers(transaction, decompressor, row, column);
    for (guint i = 1; i < ids->len; i++)
        g_array_index(ids, gint64, i) += g_array_index(ids, gint64, i - 1);
    return ids;
}

void kernels_remove(Transaction *transaction, gint64 cell)
{
    gint64 list = sql_number(
        transaction, sql_query(transaction, "SELECT list FROM cell_kernels WHERE cell = ?", "i", cell));
    if (!list)
        return;
    sql_run(transaction, "DELETE FROM cell_kernels WHERE cell = ?", "i", cell);
    sqlite3_stmt *unused = sql_query(transaction,
                                     "SELECT chunks FROM kernel_lists WHERE id = ?1 AND NOT EXISTS (SELECT 1 "
                                     "FROM cell_kernels WHERE list = ?1)",
                                     "i", list);
    if (!sql_next(transaction, unused))
        return;
    g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
    g_autoptr(GArray) chunks = column_chunk_ids(transaction, decompressor, unused, 0);
    for (guint i = 0; i < chunks->len; i++) {
        gint64 id = g_array_index(chunks, gint64, i);
        if (!sql_run(transaction, "DELETE FROM kernel_chunks WHERE id = ? AND uses = ?", "id", id,
                     NO_USES + 1))
            sql_run(transaction, "UPDATE kernel_chunks SET uses = uses - 1 WHERE id = ?", "i", id);
    }
    sql_run(transaction, "DELETE FROM kernel_lists WHERE id = ?", "i", list);
}

static void read_chunk(Transaction *transaction, ZSTD_DCtx *decompressor, gint64 id, KernelList *list)
{
    sqlite3_stmt *row = sql_query(transaction, "SELECT kernels FROM kernel_chunks WHERE id = ?", "i", id);
    if (!sql_next(transaction, row))
        return;
    g_autoptr(GBytes) text = column_decompressed(transaction, decompressor, row, 0);
    g_autoptr(json_t) kernels = json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL);
    for (size_t i = 0; i < json_array_size(kernels); i++)
        kernel_list_add_stored(list, json_array_get(kernels, i));
}

static void read_list(Transaction *transaction, sqlite3_stmt *row, KernelList *list)
{
    g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
    g_autoptr(GArray) chunks = column_chunk_ids(transaction, decompressor, row, 0);
    g_autoptr(GArray) launches = column_numbers(transaction, decompressor, row, 1);
    for (guint i = 0; i < chunks->len; i++)
        read_chunk(transaction, decompressor, g_array_index(chunks, gint64, i), list);
    if (list->kernels->len != launches->len) {
        fail_as_damaged(transaction);
        return;
    }
    for (guint i = 0; i < launches->len; i++)
        ((Kernel *)list->kernels->pdata[i])->launches = g_array_index(launches, gint64, i);
}

KernelList *store_find_kernels(Store *store, gint64 cell, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(KernelList) list = kernel_list_new();
    sqlite3_stmt *row = sql_query(
        transaction,
        "SELECT chunks, launches FROM cell_kernels JOIN kernel_lists ON id = list WHERE cell = ?", "i", cell);
    if (sql_next(transaction, row))
        read_list(transaction, row, list);
    return transaction_finish(transaction, error) ? g_steal_pointer(&list) : NULL;
}

/* NULL if the cell has no list. */
static GArray *find_chunk_ids(Transaction *transaction, ZSTD_DCtx *decompressor, gint64 cell)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT chunks FROM cell_kernels JOIN kernel_lists ON id = list WHERE cell = ?", "i", cell);
    return sql_next(transaction, row) ? column_chunk_ids(transaction, decompressor, row, 0) : NULL;
}

/* Returns how many chunks start with a name that sorts before those with the prefix. With `past`, the chunks
 * that start with such a name count too. */
static guint search_chunks(Transaction *transaction, ZSTD_DCtx *decompressor, const GArray *chunks,
                           const char *prefix, gboolean past)
{
    guint low = 0, high = chunks->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        g_autoptr(KernelList) list = kernel_list_new();
        read_chunk(transaction, decompressor, g_array_index(chunks, gint64, middle), list);
        const Kernel *first = list->kernels->len ? list->kernels->pdata[0] : NULL;
        int order = first ? strncmp(first->name, prefix, strlen(prefix)) : 1;
        if (order < 0 || (past && order == 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The ids of the cell's chunks that may hold names with the prefix. NULL if the cell has no list. */
static GArray *find_chunks_with_prefix(Transaction *transaction, ZSTD_DCtx *decompressor, gint64 cell,
                                       const char *prefix)
{
    GArray *chunks = find_chunk_ids(transaction, decompressor, cell);
    if (!chunks || !*prefix)
        return chunks;
    g_array_set_size(chunks, search_chunks(transaction, decompressor, chunks, prefix, TRUE));
    guint first = search_chunks(transaction, decompressor, chunks, prefix, FALSE);
    return first > 1 ? g_array_remove_range(chunks, 0, first - 1) : chunks;
}

/* Reads the chunks but for those in `shared`, which may be NULL. A list can have a chunk twice. */
static void read_unshared(Transaction *transaction, ZSTD_DCtx *decompressor, const GArray *chunks,
                          const GArray *shared, KernelList *list)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; shared && i < shared->len; i++) {
        gpointer id = GSIZE_TO_POINTER(g_array_index(shared, gint64, i));
        g_hash_table_insert(counts, id,
                            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, id)) + 1));
    }
    for (guint i = 0; chunks && i < chunks->len; i++) {
        gint64 id = g_array_index(chunks, gint64, i);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(id)));
        if (count > 0)
            g_hash_table_insert(counts, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(count - 1));
        else
            read_chunk(transaction, decompressor, id, list);
    }
}

static gboolean read_differing(gpointer transaction, const Cell *base, const Cell *head, const char *prefix,
                               KernelList *of_base, KernelList *of_head)
{
    g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
    g_autoptr(GArray) before = find_chunks_with_prefix(transaction, decompressor, base->id, prefix);
    g_autoptr(GArray) after = find_chunks_with_prefix(transaction, decompressor, head->id, prefix);
    if ((!before && base->outcome.kernel_counts.built > 0) ||
        (!after && head->outcome.kernel_counts.built > 0))
        return FALSE;
    read_unshared(transaction, decompressor, before, after, of_base);
    read_unshared(transaction, decompressor, after, before, of_head);
    return TRUE;
}

KernelSource kernels_source(Transaction *transaction)
{
    return (KernelSource){read_differing, transaction};
}

KernelList *store_find_kernels_named(Store *store, gint64 cell, const char *name, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
    g_autoptr(GArray) chunks = find_chunks_with_prefix(transaction, decompressor, cell, name);
    g_autoptr(KernelList) list = kernel_list_new();
    read_unshared(transaction, decompressor, chunks, NULL, list);
    for (guint i = list->kernels->len; i-- > 0;)
        if (!g_str_equal(((const Kernel *)list->kernels->pdata[i])->name, name))
            g_ptr_array_remove_index(list->kernels, i);
    return transaction_finish(transaction, error) ? g_steal_pointer(&list) : NULL;
}
