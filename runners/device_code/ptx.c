#include "runners/device_code/ptx.h"

static gboolean is_in_word(guint8 character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$' || character == '%' ||
           character == '.';
}

/* The length of the text up to and including `end`, which is sought from `from`; else of all the text. */
static gsize length_through(Span text, gsize from, const char *end)
{
    const guint8 *found = memmem(text.data + from, text.size - from, end, strlen(end));
    return found ? found - text.data + strlen(end) : text.size;
}

static void skip_spaces_and_comments(Span *text)
{
    while (text->size > 0) {
        if (g_ascii_isspace(text->data[0]))
            *text = span_from(*text, 1);
        else if (span_starts_with(*text, "//"))
            *text = span_from(*text, length_through(*text, 2, "\n"));
        else if (span_starts_with(*text, "/*"))
            *text = span_from(*text, length_through(*text, 2, "*/"));
        else
            return;
    }
}

/* A word, a quoted string or one other character. It is empty at the end of the text. */
static Span take_token(Span *text)
{
    skip_spaces_and_comments(text);
    if (text->size == 0 || text->data[0] == '\0')
        return (Span){0};
    Span token = {text->data, text->data[0] == '"' ? length_through(*text, 1, "\"") : 1};
    while (is_in_word(token.data[0]) && token.size < text->size && is_in_word(token.data[token.size]))
        token.size++;
    *text = span_from(*text, token.size);
    return token;
}

static gboolean is(Span token, const char *word)
{
    return token.size == strlen(word) && span_starts_with(token, word);
}

/* Skips to the end of what the bracket, which has been taken, opens. */
static gboolean skip_brackets(Span *text, guint8 open, guint8 close)
{
    for (gsize depth = 1; depth > 0;) {
        Span token = take_token(text);
        if (token.size == 0)
            return FALSE;
        depth += token.data[0] == open;
        depth -= token.data[0] == close;
    }
    return TRUE;
}

static gboolean add_function(Scan *scan, DeviceImage *image, Span name, gboolean is_kernel)
{
    if (name.size == 0 || !scan_count_result(scan, name.size))
        return FALSE;
    g_autofree char *symbol = g_strndup((const char *)name.data, name.size);
    if (is_kernel)
        device_image_add_kernel(image, symbol);
    else
        device_image_add_function(image, symbol);
    return TRUE;
}

/* Reads what follows .entry or .func. One with no body is only a declaration. */
static gboolean read_function(Scan *scan, DeviceImage *image, Span *text, gboolean is_kernel)
{
    Span name = {0};
    gboolean in_pragma = FALSE;
    for (Span token; (token = take_token(text)).size > 0;) {
        if (is(token, "{"))
            return skip_brackets(text, '{', '}') && add_function(scan, image, name, is_kernel);
        if (is(token, ";") && !in_pragma)
            return TRUE;
        if (is(token, "(") && !skip_brackets(text, '(', ')'))
            return FALSE;
        in_pragma = is(token, ".pragma") || (in_pragma && !is(token, ";"));
        if (name.size == 0 && is_in_word(token.data[0]) && token.data[0] != '.')
            name = token;
    }
    return FALSE;
}

static gboolean read_functions(Scan *scan, DeviceImage *image, Span text)
{
    for (Span token; (token = take_token(&text)).size > 0;) {
        gboolean is_kernel = is(token, ".entry");
        if ((is_kernel || is(token, ".func")) && !read_function(scan, image, &text, is_kernel))
            return FALSE;
        if (is(token, "{") && !skip_brackets(&text, '{', '}'))
            return FALSE;
    }
    return TRUE;
}

/* Takes ".version 8.2 .target". */
static gboolean take_opening(Span *text)
{
    return is(take_token(text), ".version") && take_token(text).size > 0 && is(take_token(text), ".target");
}

gboolean ptx_is_recognised(Span text)
{
    return take_opening(&text);
}

/* "90a" for "sm_90a" or "compute_90a". The target may have other words, such as "debug". */
static char *take_architecture(Span *text)
{
    do {
        Span token = take_token(text);
        g_autofree char *word = g_strndup((const char *)token.data, MIN(token.size, 32));
        if (word && g_regex_match_simple("^(sm|compute)_\\d{2,3}[a-z]?$", word, G_REGEX_RAW, 0))
            return g_strdup(strchr(word, '_') + 1);
    } while (is(take_token(text), ","));
    return NULL;
}

DeviceImage *ptx_read(Scan *scan, Span text)
{
    g_autofree char *sm = take_opening(&text) ? take_architecture(&text) : NULL;
    /* Where nothing follows, the architecture itself may be cut short. */
    if (!sm || text.size == 0) {
        device_code_set_unreadable(scan->code, "some PTX names no target");
        return NULL;
    }
    DeviceImage *image = device_code_add_image(scan->code, DEVICE_IMAGE_PTX, sm);
    if (!read_functions(scan, image, text)) {
        image->functions = PRESENCE_UNKNOWN;
        device_code_set_unreadable(scan->code, "some PTX is cut short");
    }
    return image;
}
