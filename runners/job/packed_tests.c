#include "runners/job/packed_tests.h"

#include "matrix/history/flakiness.h"
#include "matrix/model/error.h"
#include "matrix/model/secret_mask.h"

#include <gio/gio.h>

#define TESTS_PER_PART 500
#define MAX_PART_BYTES (256L * 1024 * 1024)
#define COMPRESSION_LEVEL 1

/* NULL if the input is damaged, or gives too many bytes. Takes the converter. */
static GBytes *convert(gpointer converter, const void *data, gsize size)
{
    g_autoptr(GConverter) owned = converter;
    g_autoptr(GInputStream) input = g_memory_input_stream_new_from_data(data, (gssize)size, NULL);
    g_autoptr(GInputStream) converted = g_converter_input_stream_new(input, owned);
    g_autoptr(GByteArray) output = g_byte_array_new();
    guint8 buffer[BUFSIZ];
    gssize length = 0;
    while (output->len <= MAX_PART_BYTES &&
           (length = g_input_stream_read(converted, buffer, sizeof buffer, NULL, NULL)) > 0)
        g_byte_array_append(output, buffer, (guint)length);
    return length == 0 ? g_byte_array_free_to_bytes(g_steal_pointer(&output)) : NULL;
}

/* A part is a JSON document, deflated, in base64. */
static json_t *encode_part(const json_t *document)
{
    g_autofree char *text = encode_document(document);
    g_autoptr(GBytes) bytes =
        convert(g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB, COMPRESSION_LEVEL), text, strlen(text));
    g_autofree char *encoded =
        bytes ? g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    return encode_text(encoded);
}

static json_t *decode_part(const json_t *part)
{
    gsize size = 0;
    g_autofree guchar *deflated =
        json_is_string(part) ? g_base64_decode(json_string_value(part), &size) : NULL;
    g_autoptr(GBytes) text = convert(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB), deflated, size);
    return text ? json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL) : NULL;
}

void packed_tests_pack(JobResult *result)
{
    GPtrArray *tests = result->outcome.tests;
    if (tests->len <= TESTS_LISTED)
        return;
    g_autoptr(json_t) earlier = result->packed_tests;
    result->packed_tests = earlier ? json_copy(earlier) : json_array();
    for (guint first = 0; first < tests->len; first += TESTS_PER_PART) {
        GPtrArray some = {tests->pdata + first, MIN(TESTS_PER_PART, tests->len - first)};
        g_autoptr(json_t) document =
            json_pack("{so}", "tests", encode_list(&some, (Encoder)test_result_to_json));
        json_array_append_new(result->packed_tests, encode_part(document));
    }
    g_ptr_array_set_size(tests, 0);
}

GPtrArray *packed_tests_unpack(const json_t *part, GError **error)
{
    g_autoptr(json_t) document = decode_part(part);
    if (document)
        return decode_list(document, "tests", (Decoder)test_result_from_json,
                           (GDestroyNotify)test_result_free);
    heddle_fail(error, HEDDLE_ERROR_INTERNAL, "the list of tests in a job's answer is damaged");
    return NULL;
}

void packed_tests_mask_answer(GStrv secrets, json_t *answer)
{
    if (!secrets || !*secrets)
        return;
    g_autoptr(json_t) parts = json_incref(json_object_get(answer, "packed_tests"));
    json_object_del(answer, "packed_tests");
    secret_mask_json(secrets, answer);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        g_autoptr(json_t) document = decode_part(json_array_get(parts, i));
        secret_mask_json(secrets, document);
        json_array_set_new(parts, i, document ? encode_part(document) : json_null());
    }
    if (parts)
        json_object_set(answer, "packed_tests", parts);
}
