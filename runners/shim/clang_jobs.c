#include "runners/shim/clang_jobs.h"

#include "runners/shim/text.h"

#include <stdlib.h>
#include <string.h>

/* What the commands so far have come to. A source's commands follow one another. */
typedef struct {
    ClangJobs jobs;
    CudaSource *current;
    char *original; /* the latest source, which may not be compiled yet */
    int fat_binaries;
} Reader;

/* Each word is in quotes, with a backslash before ", \ and $. */
static char **split_command(char *line)
{
    char **words = new_zeroed((strlen(line) / 2 + 1) * sizeof *words);
    size_t count = 0;
    while ((line = strchr(line, '"'))) {
        char *end = words[count++] = ++line;
        for (; *line && *line != '"'; line++) {
            line += *line == '\\' && line[1];
            *end++ = *line;
        }
        line += *line == '"';
        *end = '\0';
    }
    return words;
}

static bool has_word(char **words, const char *word)
{
    return is_one_of(word, (const char *const *)words);
}

/* The value that follows the last use of the option, or "". */
static char *value_of(char **words, const char *option)
{
    char *value = "";
    for (; words[0] && words[1]; words++)
        value = strcmp(*words, option) == 0 ? words[1] : value;
    return value;
}

static bool mentions(char **words, const char *file)
{
    while (*words && !strstr(*words, file))
        words++;
    return *words;
}

static void read_device_pass(Reader *reader, char **words, char *path)
{
    bool is_ptx = has_word(words, "-S") && !has_word(words, "-emit-llvm");
    char *target = value_of(words, "-target-cpu");
    if (!starts_with(target, "sm_") || !(is_ptx || has_word(words, "-emit-llvm-bc")))
        return;
    if (!reader->current || strcmp(reader->current->path, path) != 0) {
        CudaSource *source = new_zeroed(sizeof *source);
        *source = (CudaSource){.path = path, .next = reader->jobs.sources};
        reader->jobs.sources = reader->current = source;
    }
    CudaSource *source = reader->current;
    DevicePass *pass = new_zeroed(sizeof *pass);
    *pass = (DevicePass){.sm = target + strlen("sm_"),
                         .output = value_of(words, "-o"),
                         .is_ptx = is_ptx,
                         .next = source->passes};
    source->passes = pass;
    source->output = pass->next ? NULL : pass->output;
}

/* With -save-temps, a source is first preprocessed into a file, and then compiled to bitcode in another. */
static void read_compiler(Reader *reader, char **words)
{
    reader->jobs.is_cuda |= starts_with(value_of(words, "-x"), "cuda");
    char *name = value_of(words, "-main-file-name"), *input = words[words_count(words) - 1];
    bool is_same_source = reader->current && strcmp(basename(reader->current->path), name) == 0;
    if (!has_word(words, "-fcuda-is-device")) {
        if (is_same_source)
            reader->current->output = value_of(words, "-o");
        return;
    }
    bool is_original = strcmp(value_of(words, "-x"), "cuda") == 0;
    if (is_original)
        reader->original = input;
    read_device_pass(reader, words, !is_original && reader->original ? reader->original : input);
}

static void read_tool(Reader *reader, char **words)
{
    const char *tool = basename(words[0]);
    bool is_ptxas = strcmp(tool, "ptxas") == 0, is_fatbinary = strcmp(tool, "fatbinary") == 0,
         is_packager = strstr(tool, "offload-packager") || strstr(tool, "offload-binary");
    reader->jobs.links |= has_word(words, "--eh-frame-hdr");
    reader->jobs.line_tables |= is_ptxas && (has_word(words, "-g") || has_word(words, "-lineinfo"));
    reader->fat_binaries += is_fatbinary;
    CudaSource *source = reader->current;
    if (!source)
        return;
    for (DevicePass *pass = source->passes; pass; pass = pass->next) {
        bool is_input = mentions(words, pass->output);
        pass->assembled |= is_input && (is_ptxas || (is_packager && !pass->is_ptx));
        pass->packed |= is_input && (is_fatbinary || is_packager) && pass->is_ptx;
    }
    if (is_ptxas && source->passes && !source->passes->next)
        source->output = value_of(words, "--output-file");
    if (is_fatbinary) {
        source->output = value_of(words, "--create");
        source->fat_binary = reader->fat_binaries;
    }
}

/* The text from the end of `opening` to the first of `ends`, or NULL. */
static char *text_after(const char *printed, const char *opening, const char *ends)
{
    const char *at = strstr(printed, opening);
    return at ? strndup(at + strlen(opening), strcspn(at + strlen(opening), ends)) : NULL;
}

ClangJobs clang_jobs_read(const char *printed)
{
    Reader reader = {.jobs = {.version = text_after(printed, "clang version ", " -\n"),
                              .cpu = text_after(printed, "\nTarget: ", "-\n"),
                              .toolkit = text_after(printed, "\nFound CUDA installation: ", ",\n")}};
    for (char **line = words_split(printed, "\n"); *line; line++) {
        if (!starts_with(*line, " \""))
            continue;
        char **words = split_command(*line);
        reader.jobs.has_jobs = true;
        if (words[1] && starts_with(words[1], "-cc1"))
            read_compiler(&reader, words);
        else
            read_tool(&reader, words);
    }
    return reader.jobs;
}
