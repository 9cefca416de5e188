#include "matrix/model/kernel_name.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* The demangler keeps about 100 bytes on the stack for each byte of a symbol. */
#define MAX_SYMBOL_BYTES (16 * 1024)
/* A symbol can refer to its own parts, so a short one can have an enormous name. */
#define MAX_NAME_BYTES (64 * 1024)
#define MAX_SHOWN_CHARACTERS 100
/* Only the symbol of a template holds its return type. */
#define RETURN_TYPE "void "

/* Inline namespaces such as CUB_200400_800_NS, THRUST_300001_SM_900_NS, _V_300001_SM_900 and std::__4. */
#define VERSION_TAG "(?<=::)(?:(?:CUB|THRUST|_V)_\\d{6}\\w*|__\\d+)::"
/* nvcc's names for an anonymous namespace, and for the scope of what is static in a source. */
#define PRIVATE_SCOPE "\\b_INTERNAL_?[0-9a-f]{8}_\\w+::"
#define ANONYMOUS_NAMESPACE "\\b_GLOBAL__N_\\w+"
/* With -fgpu-rdc, clang ends the symbol of a kernel that is private to its source with this. */
#define PRIVATE_SUFFIX "__intern__"

typedef struct {
    GString *name;
    jmp_buf too_long;
} Demangling;

static void append(const char *part, size_t length, void *context)
{
    Demangling *demangling = context;
    /* This form of the demangler allocates nothing, and has no other way to be stopped. */
    if (demangling->name->len + length > MAX_NAME_BYTES)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->name, part, (gssize)length);
}

static gboolean demangle(const char *symbol, GString *name)
{
    Demangling demangling = {.name = name};
    if (strlen(symbol) > MAX_SYMBOL_BYTES)
        return FALSE;
    if (setjmp(demangling.too_long))
        return FALSE;
    /* With its own limit it would refuse symbols over 1 KiB, which are common with CUTLASS and Thrust. */
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, append, &demangling);
}

static const char *skip_private_prefix(const char *symbol)
{
    if (!g_str_has_prefix(symbol, PRIVATE_SYMBOL_PREFIX))
        return symbol;
    char *id;
    guint64 length = g_ascii_strtoull(symbol + strlen(PRIVATE_SYMBOL_PREFIX), &id, 10);
    return length < strlen(id) && length + 2 < strlen(id) && id[0] == '_' && id[length + 1] == '_'
               ? id + length + 2
               : symbol;
}

static char *copy_without_private_suffix(const char *symbol)
{
    const char *suffix = g_strrstr(symbol, PRIVATE_SUFFIX),
               *hash = suffix ? suffix + strlen(PRIVATE_SUFFIX) : "";
    gboolean is_private = *hash && !hash[strspn(hash, "0123456789abcdef")];
    return is_private ? g_strndup(symbol, suffix - symbol) : g_strdup(symbol);
}

static gboolean replace_unstable_part(const GMatchInfo *match, GString *name, G_GNUC_UNUSED gpointer context)
{
    if (g_match_info_get_match_count(match) > 1)
        g_string_append(name, "(anonymous namespace)");
    return FALSE;
}

char *kernel_name_from_symbol(const char *symbol, gboolean *is_template)
{
    static GRegex *unstable;
    if (g_once_init_enter(&unstable))
        g_once_init_leave(&unstable, g_regex_new(VERSION_TAG "|" PRIVATE_SCOPE "|(" ANONYMOUS_NAMESPACE ")",
                                                 G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    g_autofree char *plain = copy_without_private_suffix(skip_private_prefix(symbol));
    symbol = plain;
    g_autoptr(GString) name = g_string_new(NULL);
    *is_template = FALSE;
    if (!demangle(symbol, name))
        return g_strdup(symbol);
    *is_template = g_str_has_prefix(name->str, RETURN_TYPE);
    char *stable = g_regex_replace_eval(unstable, name->str + (*is_template ? strlen(RETURN_TYPE) : 0), -1, 0,
                                        0, replace_unstable_part, NULL, NULL);
    return stable ? stable : g_strdup(symbol);
}

char *kernel_name_shorten(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    if (g_utf8_strlen(valid, -1) <= MAX_SHOWN_CHARACTERS)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, MAX_SHOWN_CHARACTERS) = '\0';
    return g_strconcat(valid, "...", NULL);
}
