#include "matrix/triage/signature.h"

#include <string.h>

#define SIGNATURE_LENGTH 16
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
/* A run of hex digits this long is a hash or an address, not a name. */
#define MIN_HASH_LENGTH 8

char *signature_make(const char *kind, const char *subject, const char *location)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s\n%s\n%s", kind, subject ? subject : "", location ? location : "");
    /* Compilers disagree on "int *" and "int*". */
    g_string_replace(key, " ", "", 0);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, key->len);
    return g_strndup(digest, SIGNATURE_LENGTH);
}

static gboolean is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* nvcc's temporary files are tmpxft_PID_COUNT-COUNT_NAME. */
static const char *skip_nvcc_temporary(const char *name)
{
    if (!g_str_has_prefix(name, "tmpxft_"))
        return name;
    const char *count = name + strlen("tmpxft_");
    count += strspn(count, HEX_DIGITS "_");
    count += *count == '-';
    count += strspn(count, DIGITS);
    return count + (*count == '_');
}

/* Names that mkstemp, gcc, CMake and Python make up. */
static gboolean is_temporary(const char *word, gsize length, gboolean in_path)
{
    if (g_str_has_prefix(word, "cmTC_") || (g_str_has_prefix(word, "tmp") && in_path))
        return TRUE;
    return g_str_has_prefix(word, "cc") && length == strlen("ccXXXXXX") && word[length] == '.';
}

/* Keeps digits that are part of a name, as in sm_80 and float4. */
static void scrub_word(GString *scrubbed, const char *word, gsize length)
{
    for (const char *at = word, *end = word + length; at < end;) {
        gsize hex = strspn(at, HEX_DIGITS);
        if (hex >= MIN_HASH_LENGTH)
            g_string_append_c(scrubbed, '#');
        else
            g_string_append_len(scrubbed, at, MAX(hex, 1));
        at += MAX(hex, 1);
    }
}

static gboolean starts_number(const char *at)
{
    gboolean is_special = g_ascii_strncasecmp(at, "nan", 3) == 0 || g_ascii_strncasecmp(at, "inf", 3) == 0;
    return g_ascii_isdigit(*at) || (is_special && !is_word(at[3]));
}

/* Skips a number with its point, exponent and unit. The unit may follow a space: 1.5e-3, 0x7f00, 2,000, 20
 * MiB. */
static const char *skip_number(const char *at)
{
    while (is_word(*at) || (*at && strchr(".,:+-", *at) && g_ascii_isdigit(at[1])))
        at++;
    static const char *const UNITS[] = {" bytes", " KiB", " MiB", " GiB", " TiB", " KB", " MB", " GB"};
    for (gsize i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (g_str_has_prefix(at, UNITS[i]))
            return at + strlen(UNITS[i]);
    return at;
}

static const char *skip_directories(const char *at)
{
    for (gsize length = strcspn(at, " \t'()[]<>,;="); length > 1; length--)
        if (at[length - 2] == '/' || at[length - 2] == '\\')
            return at + length - 1;
    return at;
}

char *signature_scrub(const char *message)
{
    GString *scrubbed = g_string_new(NULL);
    const char *plain_until = message;
    for (const char *at = message; *at;) {
        const char *start = at;
        if (at >= plain_until) {
            plain_until = at + strcspn(at, " \t'()[]<>,;=");
            at = skip_nvcc_temporary(skip_directories(at));
        }
        gsize length = 0;
        while (is_word(at[length]))
            length++;
        gboolean is_number = starts_number(at + (*at == '-'));
        if (is_number || is_temporary(at, length, at != start)) {
            g_string_append_c(scrubbed, '#');
            at = is_number ? skip_number(at + 1) : at + length;
        } else if (length > 0) {
            scrub_word(scrubbed, at, length);
            at += length;
        } else if (*at && *at++ != '\'') {
            g_string_append_c(scrubbed, at[-1]);
        }
    }
    return g_string_free(scrubbed, FALSE);
}

char *signature_bare_name(const char *name)
{
    const char *operator_name = strstr(name, "operator");
    if (operator_name && !is_word(operator_name[strlen("operator")]))
        return g_strndup(operator_name, strcspn(operator_name, "("));

    const char *word = name;
    gsize length = 0;
    int depth = 0;
    for (const char *at = name; *at && (depth > 0 || length == 0 || *at != '('); at++) {
        depth += (*at == '<' || *at == '{') - (*at == '>' || *at == '}');
        if (depth > 0 || !is_word(*at))
            continue;
        if (at == name || !is_word(at[-1]))
            word = at;
        length = at + 1 - word;
    }
    return g_strndup(word, length);
}

char *signature_file_stem(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    name = skip_nvcc_temporary(name);
    gsize length = strcspn(name, ".");
    return is_temporary(name, length, TRUE) ? g_strdup("#") : g_strndup(name, length);
}
