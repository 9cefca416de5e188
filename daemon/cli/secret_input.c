#include "daemon/cli/secret_input.h"

#include "daemon/cli/input_file.h"
#include "matrix/model/error.h"

#include <stdio.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MOST_BYTES (64 * 1024)

char *secret_input_read(const char *path, const char *what, GError **error)
{
    gboolean from_input = !path || g_str_equal(path, "-");
    if (from_input && isatty(STDIN_FILENO)) {
        g_autofree char *prompt = g_strdup_printf("Type or paste %s: ", what);
        const char *typed = getpass(prompt);
        return g_strdup(typed ? typed : "");
    }
    gsize length;
    g_autofree char *text = input_file_read(from_input ? NULL : path, MOST_BYTES, &length, error);
    if (!text)
        return NULL;
    if (length > MOST_BYTES || !g_utf8_validate_len(text, length, NULL)) {
        heddle_fail(error, HEDDLE_ERROR_USAGE,
                    "%s must be UTF-8 text of a few KiB; base64 makes text of a binary file", what);
        return NULL;
    }
    if (g_str_has_suffix(text, "\n"))
        text[length - (g_str_has_suffix(text, "\r\n") ? 2 : 1)] = '\0';
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}
