#include "runners/job/cache/git_state.h"

#include <fts.h>
#include <sys/stat.h>

#define ID_BYTES 20
#define MAX_LOG_BYTES (1024UL * 1024)
#define INDEX_HEADER_BYTES 12
/* The offsets in an entry of the index. The other fields are the file's times, inode, owner and size. */
#define ENTRY_MODE 24
#define ENTRY_ID 40
#define ENTRY_FLAGS 60
#define ENTRY_END 62
#define FLAG_EXTENDED 0x40
/* In a pack's index, the ids follow a header and 256 counts, of which the last is the total. */
#define PACK_INDEX_HEADER "\377tOc\0\0\0\2"
#define PACK_INDEX_IDS (8 + 256 * 4)

#define LOOSE_OBJECT "^[0-9a-f]{2}/[0-9a-f]{38}$"
/* The packs, whose indexes list their objects, and the files that only make git faster. */
#define DERIVED_FILES                                                                                     \
    "^(pack/(pack-[0-9a-f]{40}\\.(pack|rev|bitmap|keep|promisor|mtimes)|multi-pack-index.*)|info/(packs|" \
    "commit-graph.*))$"

static gboolean has_entry(const char *folder, const char *name, mode_t type)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    return lstat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

gboolean git_state_is_git_dir(const char *folder)
{
    if (!has_entry(folder, "HEAD", S_IFREG) || !has_entry(folder, "objects", S_IFDIR) ||
        !has_entry(folder, "config", S_IFREG))
        return FALSE;
    g_autofree char *path = g_build_filename(folder, "config", NULL);
    g_autoptr(GMappedFile) config = g_mapped_file_new(path, FALSE, NULL);
    static const char OTHER_IDS[] = "objectformat = sha256";
    return config && g_mapped_file_get_length(config) > 0 &&
           !memmem(g_mapped_file_get_contents(config), g_mapped_file_get_length(config), OTHER_IDS,
                   strlen(OTHER_IDS));
}

gboolean git_state_is_checked_out(const char *git_dir)
{
    return has_entry(git_dir, "index", S_IFREG);
}

static guint32 read_number(const guchar *at)
{
    guint32 number;
    memcpy(&number, at, sizeof number);
    return GUINT32_FROM_BE(number);
}

char *git_state_hash_index(GBytes *index)
{
    gsize size = 0, at = INDEX_HEADER_BYTES;
    const guchar *data = g_bytes_get_data(index, &size);
    guint32 version = size >= at && memcmp(data, "DIRC", 4) == 0 ? read_number(data + 4) : 0;
    if (version != 2 && version != 3)
        return NULL;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint32 left = read_number(data + 8); left > 0; left--) {
        if (at + ENTRY_END + 2 > size)
            return NULL;
        const guchar *entry = data + at;
        gsize name = ENTRY_END + (entry[ENTRY_FLAGS] & FLAG_EXTENDED ? 2 : 0);
        const guchar *end = memchr(entry + name, '\0', size - at - name);
        if (!end)
            return NULL;
        g_checksum_update(hash, entry + ENTRY_MODE, 4);
        g_checksum_update(hash, entry + ENTRY_ID, end + 1 - (entry + ENTRY_ID));
        /* One to eight NULs fill the entry up to a multiple of eight bytes. */
        at += (gsize)(end - entry + 8) / 8 * 8;
    }
    return g_strdup(g_checksum_get_string(hash));
}

char *git_state_hash_log(GBytes *log)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(log, &size);
    if (size == 0 || size > MAX_LOG_BYTES || memchr(data, '\0', size))
        return NULL;
    g_autoptr(GRegex) time = g_regex_new("(?<=> )\\d+ [-+]\\d{4}", G_REGEX_RAW, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(time, data, (gssize)size, 0, "", 0, NULL);
    return rest ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, rest, -1) : NULL;
}

static gboolean add_packed_ids(const char *path, GArray *ids)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    if (size < PACK_INDEX_IDS)
        return FALSE;
    const guchar *data = (const guchar *)g_mapped_file_get_contents(file);
    guint32 count = read_number(data + PACK_INDEX_IDS - 4);
    if (memcmp(data, PACK_INDEX_HEADER, 8) != 0 || count > (size - PACK_INDEX_IDS) / ID_BYTES ||
        count > G_MAXINT / ID_BYTES - ids->len)
        return FALSE;
    g_array_append_vals(ids, data + PACK_INDEX_IDS, count);
    return TRUE;
}

/* `name` is the id in hexadecimal, with a slash after its first byte. */
static void add_loose_id(const char *name, GArray *ids)
{
    guchar id[ID_BYTES];
    for (gsize i = 0; i < ID_BYTES; i++) {
        const char *digits = name + 2 * i + (i > 0);
        id[i] = (guchar)(g_ascii_xdigit_value(digits[0]) * 16 + g_ascii_xdigit_value(digits[1]));
    }
    g_array_append_vals(ids, id, 1);
}

static gboolean add_ids(const char *path, const char *name, GArray *ids)
{
    if (g_regex_match_simple(LOOSE_OBJECT, name, G_REGEX_RAW, 0)) {
        add_loose_id(name, ids);
        return TRUE;
    }
    if (g_str_has_prefix(name, "pack/") && g_str_has_suffix(name, ".idx"))
        return add_packed_ids(path, ids);
    return g_regex_match_simple(DERIVED_FILES, name, G_REGEX_RAW, 0);
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, ID_BYTES);
}

char *git_state_hash_objects(const char *folder)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, ID_BYTES);
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    gboolean known = walk != NULL;
    for (const FTSENT *entry; known && (entry = fts_read(walk));)
        known = entry->fts_info == FTS_F ? add_ids(entry->fts_path, entry->fts_path + strlen(folder) + 1, ids)
                                         : entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
    if (walk)
        fts_close(walk);
    if (!known)
        return NULL;
    g_array_sort(ids, compare_ids);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    for (gsize i = 0; i < ids->len; i++) {
        const guchar *id = (const guchar *)ids->data + i * ID_BYTES;
        /* An object may be in several packs. */
        if (i == 0 || compare_ids(id, id - ID_BYTES) != 0)
            g_checksum_update(hash, id, ID_BYTES);
    }
    return g_strdup(g_checksum_get_string(hash));
}
