#include "runners/report/meson_log.h"

#include "matrix/model/json_codec.h"
#include "matrix/model/secret_mask.h"
#include "runners/report/junit.h"

#include <stdio.h>
#include <unistd.h>

/* An entry is held in memory whole. */
#define MAX_ENTRY_BYTES (256L * 1024 * 1024)

typedef struct {
    FILE *file;
    gsize bytes;
} EntryInput;

typedef struct {
    LineSplitter splitter;
    RunnerOutput *runners;
    GString *head;
} ProgramOutput;

/* Each entry is a line. */
static size_t read_entry_bytes(void *buffer, size_t size, void *context)
{
    EntryInput *input = context;
    char *bytes = buffer;
    size_t length = 0;
    for (int c; length < size && input->bytes++ < MAX_ENTRY_BYTES && (c = getc(input->file)) != EOF;) {
        bytes[length++] = (char)c;
        if (c == '\n')
            input->bytes = MAX_ENTRY_BYTES;
    }
    return length;
}

static void take_line(gpointer context, const Line *line, G_GNUC_UNUSED const Line *previous)
{
    ProgramOutput *output = context;
    runner_output_read(output->runners, line);
    if (output->head->len < TEST_PROGRAM_HEAD_BYTES)
        g_string_append_c(g_string_append(output->head, line->text), '\n');
}

static void feed(const char *data, gsize length, gpointer output)
{
    line_splitter_feed(&((ProgramOutput *)output)->splitter, data, length);
}

static TestProgram *read_program(const json_t *entry, const TriageRules *rules, GStrv secrets)
{
    g_autoptr(RunnerOutput) runners = runner_output_new(rules);
    g_autoptr(GString) head = g_string_new(NULL);
    g_autofree ProgramOutput *output = g_new0(ProgramOutput, 1);
    output->runners = runners;
    output->head = head;
    line_splitter_init(&output->splitter, 1, take_line, output);
    g_autoptr(SecretMask) mask = secret_mask_new(secrets, feed, output);
    for (const char *const *stream = (const char *[]){"stdout", "stderr", NULL}; *stream; stream++) {
        const json_t *text = json_object_get(entry, *stream);
        if (json_is_string(text))
            secret_mask_feed(json_string_value(text), json_string_length(text), mask);
    }
    secret_mask_flush(mask);
    line_splitter_finish(&output->splitter);

    TestProgram *program = g_new0(TestProgram, 1);
    program->name = decode_text(entry, "name");
    program->by_meson = TRUE;
    program->passed = g_str_equal(peek_text(entry, "result"), "OK");
    test_program_finish(program, runners, head);
    return program;
}

GPtrArray *meson_log_read(int file, const TriageRules *rules, GStrv secrets)
{
    GPtrArray *programs = g_ptr_array_new_with_free_func((GDestroyNotify)test_program_free);
    FILE *stream = fdopen(dup(file), "r");
    while (stream && programs->len < JUNIT_MAX_TESTS) {
        g_autoptr(json_t) entry =
            json_load_callback(read_entry_bytes, &(EntryInput){stream, 0}, JSON_ALLOW_NUL, NULL);
        if (!entry)
            break;
        const char *result = peek_text(entry, "result");
        if (peek_text(entry, "name") && (g_strcmp0(result, "OK") == 0 || g_strcmp0(result, "FAIL") == 0))
            g_ptr_array_add(programs, read_program(entry, rules, secrets));
    }
    if (stream)
        fclose(stream);
    return programs;
}
