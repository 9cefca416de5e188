/* The formats are those of gitformat-pack(5), with zlib streams (RFC 1950) of stored blocks (RFC 1951). */
#include "runners/checkout/object_writer.h"

#include "runners/checkout/blob_queue.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

/* A pack ends with the hash of all its bytes. From this size on, a file of its own costs a blob less. */
#define MIN_LOOSE_BYTES (32L * 1024)
#define BUFFER_BYTES (128 * 1024)
#define PACK_COUNT_OFFSET 8
/* In an index, an offset with this bit is a position in the table of 64-bit offsets. */
#define LARGE_OFFSET 0x80000000U

typedef struct {
    git_oid id;
    guint32 crc;
    guint64 start, end;
} PackedObject;

struct ObjectWriter {
    char *folder, *draft;
    FILE *pack;
    char pack_buffer[BUFFER_BYTES];
    GArray *packed; /* PackedObject */
    BlobQueue *loose;
};

static void put_block(FILE *file, const guchar *data, guint16 size, gboolean last)
{
    const guint16 sizes[] = {GUINT16_TO_LE(size), GUINT16_TO_LE((guint16)~size)};
    fputc(last, file);
    fwrite(sizes, sizeof sizes, 1, file);
    fwrite(data, 1, size, file);
}

/* Writes `prefix`, with its NUL unless it is NULL, and the object as one zlib stream. */
static void put_stream(FILE *file, const char *prefix, git_odb_object *object)
{
    uLong sum = 1;
    fputs("\x78\x01", file);
    if (prefix) {
        put_block(file, (const guchar *)prefix, strlen(prefix) + 1, FALSE);
        sum = adler32(sum, (const guchar *)prefix, strlen(prefix) + 1);
    }
    const guchar *data = git_odb_object_data(object);
    gsize left = git_odb_object_size(object);
    do {
        guint16 size = MIN(left, G_MAXUINT16);
        put_block(file, data, size, size == left);
        sum = adler32(sum, data, size);
        data += size;
        left -= size;
    } while (left > 0);
    fwrite(&(guint32){GUINT32_TO_BE(sum)}, sizeof(guint32), 1, file);
}

/* git keeps its objects read-only. */
static gboolean close_object_file(FILE *file)
{
    gboolean written = !ferror(file) && fchmod(fileno(file), 0444) == 0;
    return fclose(file) == 0 && written;
}

static gboolean write_loose(git_odb_object *blob, gconstpointer objects, G_GNUC_UNUSED gpointer context,
                            GError **error)
{
    char id[GIT_OID_HEXSZ + 1], buffer[BUFFER_BYTES];
    git_oid_tostr(id, sizeof id, git_odb_object_id(blob));
    g_autofree char *folder = g_strdup_printf("%s/%.2s", (const char *)objects, id);
    g_autofree char *path = g_build_filename(folder, id + 2, NULL);
    g_autofree char *header = g_strdup_printf("blob %zu", git_odb_object_size(blob));
    FILE *file = mkdir(folder, 0755) == 0 || errno == EEXIST ? fopen(path, "we") : NULL;
    if (!file)
        return fs_fail(error, "write", path);
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    put_stream(file, header, blob);
    return close_object_file(file) || fs_fail(error, "write", path);
}

ObjectWriter *object_writer_new(const char *folder, GError **error)
{
    g_autoptr(ObjectWriter) writer = g_new0(ObjectWriter, 1);
    writer->folder = g_strdup(folder);
    writer->draft = g_build_filename(folder, "pack", "draft", NULL);
    writer->packed = g_array_new(FALSE, FALSE, sizeof(PackedObject));
    writer->loose = blob_queue_new(write_loose, NULL);
    if (!(writer->pack = fopen(writer->draft, "we"))) {
        fs_fail(error, "write", writer->draft);
        return NULL;
    }
    setvbuf(writer->pack, writer->pack_buffer, _IOFBF, sizeof writer->pack_buffer);
    /* The number of objects is filled in at the end. */
    fwrite("PACK\0\0\0\2\0\0\0\0", 1, PACK_COUNT_OFFSET + sizeof(guint32), writer->pack);
    /* After a seek, glibc knows the file's position without asking the kernel. */
    fseeko(writer->pack, 0, SEEK_END);
    return g_steal_pointer(&writer);
}

void object_writer_free(ObjectWriter *writer)
{
    blob_queue_free(writer->loose);
    if (writer->pack)
        fclose(writer->pack);
    g_array_unref(writer->packed);
    g_free(writer->folder);
    g_free(writer->draft);
    g_free(writer);
}

void object_writer_add(ObjectWriter *writer, git_odb_object *object)
{
    gsize size = git_odb_object_size(object);
    if (git_odb_object_type(object) == GIT_OBJECT_BLOB && size >= MIN_LOOSE_BYTES) {
        blob_queue_push(writer->loose, object, writer->folder);
        return;
    }
    PackedObject packed = {.id = *git_odb_object_id(object), .start = ftello(writer->pack)};
    /* The type and four bits of the size, and then seven bits in each further byte. */
    int byte = git_odb_object_type(object) << 4 | (int)(size & 0xf);
    for (size >>= 4; size > 0; size >>= 7) {
        fputc(byte | 0x80, writer->pack);
        byte = (int)(size & 0x7f);
    }
    fputc(byte, writer->pack);
    put_stream(writer->pack, NULL, object);
    packed.end = ftello(writer->pack);
    g_array_append_val(writer->packed, packed);
}

static git_oid hash_bytes(const void *data, gsize size)
{
    git_oid hash;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(checksum, data, (gssize)size);
    g_checksum_get_digest(checksum, hash.id, &(gsize){GIT_OID_RAWSZ});
    return hash;
}

/* Completes the draft, and finds its hash and each object's CRC. */
static gboolean close_pack(ObjectWriter *writer, git_oid *hash, GError **error)
{
    FILE *pack = writer->pack;
    if (fseeko(pack, PACK_COUNT_OFFSET, SEEK_SET) != 0 ||
        fwrite(&(guint32){GUINT32_TO_BE(writer->packed->len)}, sizeof(guint32), 1, pack) != 1 ||
        fseeko(pack, 0, SEEK_END) != 0 || fflush(pack) != 0 || ferror(pack))
        return fs_fail(error, "write", writer->draft);
    g_autoptr(GMappedFile) file = g_mapped_file_new(writer->draft, FALSE, error);
    if (!file)
        return FALSE;
    const guchar *data = (const guchar *)g_mapped_file_get_contents(file);
    for (guint i = 0; i < writer->packed->len; i++) {
        PackedObject *object = &g_array_index(writer->packed, PackedObject, i);
        object->crc = crc32_z(0, data + object->start, object->end - object->start);
    }
    *hash = hash_bytes(data, g_mapped_file_get_length(file));
    fwrite(hash->id, GIT_OID_RAWSZ, 1, pack);
    return close_object_file(g_steal_pointer(&writer->pack)) || fs_fail(error, "write", writer->draft);
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return git_oid_cmp(&((const PackedObject *)a)->id, &((const PackedObject *)b)->id);
}

static void append_number(GByteArray *bytes, guint32 number)
{
    g_byte_array_append(bytes, (const guint8 *)&(guint32){GUINT32_TO_BE(number)}, sizeof number);
}

static GByteArray *make_index(GArray *packed, const git_oid *pack_hash)
{
    g_array_sort(packed, compare_ids);
    const PackedObject *objects = (const PackedObject *)packed->data;
    GByteArray *index = g_byte_array_append(g_byte_array_new(), (const guint8 *)"\377tOc\0\0\0\2", 8);
    for (guint first_byte = 0, count = 0; first_byte <= G_MAXUINT8; first_byte++) {
        while (count < packed->len && objects[count].id.id[0] == first_byte)
            count++;
        append_number(index, count);
    }
    for (guint i = 0; i < packed->len; i++)
        g_byte_array_append(index, objects[i].id.id, GIT_OID_RAWSZ);
    for (guint i = 0; i < packed->len; i++)
        append_number(index, objects[i].crc);
    for (guint i = 0, large = 0; i < packed->len; i++)
        append_number(index, objects[i].start < LARGE_OFFSET ? objects[i].start : LARGE_OFFSET | large++);
    for (guint i = 0; i < packed->len; i++)
        if (objects[i].start >= LARGE_OFFSET) {
            append_number(index, objects[i].start >> 32);
            append_number(index, (guint32)objects[i].start);
        }
    g_byte_array_append(index, pack_hash->id, GIT_OID_RAWSZ);
    const git_oid own_hash = hash_bytes(index->data, index->len);
    return g_byte_array_append(index, own_hash.id, GIT_OID_RAWSZ);
}

gboolean object_writer_finish(ObjectWriter *writer, GError **error)
{
    git_oid hash = {{0}};
    if (!close_pack(writer, &hash, error) || !blob_queue_finish(writer->loose, error))
        return FALSE;
    g_autoptr(GByteArray) index = make_index(writer->packed, &hash);
    g_autofree char *stem = g_strconcat(writer->folder, "/pack/pack-", git_oid_tostr_s(&hash), NULL);
    g_autofree char *pack = g_strconcat(stem, ".pack", NULL), *of_index = g_strconcat(stem, ".idx", NULL);
    g_autofree char *marker = g_strconcat(stem, ".promisor", NULL);
    return (rename(writer->draft, pack) == 0 || fs_fail(error, "make", pack)) &&
           g_file_set_contents_full(of_index, (const char *)index->data, index->len, G_FILE_SET_CONTENTS_NONE,
                                    0444, error) &&
           g_file_set_contents_full(marker, "", 0, G_FILE_SET_CONTENTS_NONE, 0644, error);
}
