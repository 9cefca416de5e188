/* Each literal is stored in a hash table under its rarest four bytes. The scan looks up every four bytes
 * of the line. No lookup depends on the one before, which makes this faster than an automaton. */
#include "matrix/triage/prefilter.h"

#include "matrix/model/each.h"
#include "matrix/triage/regex_literals.h"

#include <string.h>

#define HASH_BITS 16
/* Setting this bit makes letters lower case. That it also confuses some punctuation does no harm here. */
#define CASE_BITS 0x20202020U

typedef struct {
    char *text;
    gsize length;
    gsize anchor; /* where the four bytes start */
    guint next;   /* the next literal with the same hash, counted from 1 */
    PatternSet patterns;
} Literal;

struct Prefilter {
    guint16 first[1 << HASH_BITS]; /* for each hash, its first literal, counted from 1 */
    GArray *literals;
    GHashTable *numbers; /* a literal in lower case -> its position in `literals`, counted from 1 */
    PatternSet always;
};

void pattern_set_add(PatternSet *candidates, guint number)
{
    candidates->words[number / 64] |= (guint64)1 << number % 64;
}

guint pattern_set_next(const PatternSet *candidates, guint number)
{
    for (; number < PREFILTER_MAX_PATTERNS; number = (number | 63) + 1) {
        guint64 rest = candidates->words[number / 64] >> number % 64;
        if (rest)
            return number + __builtin_ctzll(rest);
    }
    return PREFILTER_MAX_PATTERNS;
}

PatternSet pattern_set_intersect(PatternSet one, const PatternSet *other)
{
    for (gsize i = 0; i < G_N_ELEMENTS(one.words); i++)
        one.words[i] &= other->words[i];
    return one;
}

static void literal_clear(Literal *literal)
{
    g_free(literal->text);
}

Prefilter *prefilter_new(void)
{
    Prefilter *prefilter = g_new0(Prefilter, 1);
    prefilter->literals = g_array_new(FALSE, FALSE, sizeof(Literal));
    prefilter->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_clear_func(prefilter->literals, (GDestroyNotify)literal_clear);
    return prefilter;
}

void prefilter_free(Prefilter *prefilter)
{
    g_hash_table_unref(prefilter->numbers);
    g_array_unref(prefilter->literals);
    g_free(prefilter);
}

static inline guint32 four_bytes(const char *text)
{
    guint32 bytes;
    G_STATIC_ASSERT(sizeof bytes == LITERAL_MIN_LENGTH);
    memcpy(&bytes, text, sizeof bytes);
    return bytes | CASE_BITS;
}

static inline guint hash(const char *text)
{
    return (four_bytes(text) * 2654435761U) >> (32 - HASH_BITS);
}

static gsize choose_anchor(const Prefilter *prefilter, const char *text)
{
    gsize best = 0;
    int lowest = G_MAXINT;
    for (gsize at = strlen(text) - LITERAL_MIN_LENGTH + 1; at-- > 0 && lowest > 0;) {
        /* Four bytes that span two words are rarer than four bytes inside a word. */
        gboolean in_a_word = g_ascii_isalpha(text[at + 1]) && g_ascii_isalpha(text[at + 2]);
        int cost = 4 * literal_is_common(text + at, LITERAL_MIN_LENGTH) + 2 * in_a_word +
                   (prefilter->first[hash(text + at)] != 0);
        if (cost < lowest) {
            lowest = cost;
            best = at;
        }
    }
    return best;
}

static Literal *ensure_literal(Prefilter *prefilter, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(prefilter->numbers, lower));
    if (!position) {
        Literal literal = {.length = strlen(lower), .anchor = choose_anchor(prefilter, lower)};
        guint16 *first = &prefilter->first[hash(lower + literal.anchor)];
        literal.text = g_steal_pointer(&lower);
        literal.next = *first;
        g_array_append_val(prefilter->literals, literal);
        *first = position = prefilter->literals->len;
        g_hash_table_insert(prefilter->numbers, literal.text, GUINT_TO_POINTER(position));
    }
    return &g_array_index(prefilter->literals, Literal, position - 1);
}

gboolean prefilter_add(Prefilter *prefilter, const char *pattern, guint number)
{
    g_autoptr(GPtrArray) literals = regex_literals_required(pattern);
    if (!literals || prefilter->literals->len + literals->len > G_MAXUINT16) {
        pattern_set_add(&prefilter->always, number);
        return FALSE;
    }
    EACH (const char, text, literals)
        pattern_set_add(&ensure_literal(prefilter, text)->patterns, number);
    return TRUE;
}

static gboolean is_at(const Literal *literal, const char *line, gsize length, gsize anchor)
{
    if (anchor < literal->anchor || anchor - literal->anchor + literal->length > length)
        return FALSE;
    const char *start = line + anchor - literal->anchor;
    gsize last = literal->length - LITERAL_MIN_LENGTH;
    for (gsize i = 0; i < last; i += LITERAL_MIN_LENGTH)
        if (four_bytes(start + i) != four_bytes(literal->text + i))
            return FALSE;
    return four_bytes(start + last) == four_bytes(literal->text + last);
}

static gboolean add_those_at(const Prefilter *prefilter, const char *line, gsize length, gsize anchor,
                             PatternSet *candidates)
{
    gboolean any = FALSE;
    for (guint next = prefilter->first[hash(line + anchor)]; next;) {
        const Literal *literal = &g_array_index(prefilter->literals, Literal, next - 1);
        next = literal->next;
        if (!is_at(literal, line, length, anchor))
            continue;
        for (gsize i = 0; i < G_N_ELEMENTS(candidates->words); i++)
            candidates->words[i] |= literal->patterns.words[i];
        any = TRUE;
    }
    return any;
}

gboolean prefilter_scan(const Prefilter *prefilter, const char *line, gsize length, PatternSet *candidates)
{
    *candidates = prefilter->always;
    gboolean any = FALSE;
    for (gsize at = 0; at + LITERAL_MIN_LENGTH <= length; at++)
        if (G_UNLIKELY(prefilter->first[hash(line + at)]))
            any |= add_those_at(prefilter, line, length, at, candidates);
    return any;
}
