#include "runners/shim/text.h"

#include "runners/shim/shim.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

_Noreturn void die(const char *what)
{
    fprintf(stderr, "heddle: the compiler shim cannot use %s: %s\n", what, strerror(errno));
    _exit(127);
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text;
    if (vasprintf(&text, pattern, arguments) < 0)
        die("memory");
    va_end(arguments);
    return text;
}

void *new_zeroed(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        die("memory");
    return memory;
}

char *in_wrapper_dir(const char *name)
{
    const char *wrapper_dir = getenv(WRAPPER_DIR_VARIABLE);
    return format("%s/%s", wrapper_dir ? wrapper_dir : WRAPPER_DIR_MOUNT, name);
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool is_one_of(const char *text, const char *const *list)
{
    while (*list && strcmp(text, *list) != 0)
        list++;
    return *list;
}

bool starts_with_one_of(const char *text, const char *const *list)
{
    while (*list && !starts_with(text, *list))
        list++;
    return *list;
}

size_t words_count(char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

char **words_insert(char **words, size_t position, char *word)
{
    size_t count = words_count(words);
    char **longer = calloc(count + 2, sizeof *longer);
    if (!longer)
        die("memory");
    memcpy(longer, words, position * sizeof *longer);
    longer[position] = word;
    memcpy(longer + position + 1, words + position, (count - position) * sizeof *longer);
    return longer;
}

char **words_split(const char *text, const char *separators)
{
    char **words = calloc(strlen(text) / 2 + 2, sizeof *words), *rest = NULL;
    if (!words)
        die("memory");
    size_t count = 0;
    for (char *word = strtok_r(format("%s", text), separators, &rest); word;
         word = strtok_r(NULL, separators, &rest))
        words[count++] = word;
    return words;
}

char *ask_program(const char *program, char **arguments)
{
    int channel[2];
    pid_t child;
    if (pipe2(channel, O_CLOEXEC) < 0 || (child = fork()) < 0)
        die("a new process");
    if (child == 0) {
        int nothing = open("/dev/null", O_RDWR);
        dup2(nothing, STDIN_FILENO);
        dup2(channel[1], STDOUT_FILENO);
        dup2(nothing, STDERR_FILENO);
        execv(program, arguments);
        _exit(127);
    }
    close(channel[1]);
    FILE *output = fdopen(channel[0], "r");
    char *line = NULL;
    bool answered = fscanf(output, "%m[^\n]", &line) == 1;
    fclose(output);
    waitpid(child, NULL, 0);
    return answered ? line : "";
}

FILE *text_open(Text *text)
{
    FILE *stream = open_memstream(&text->data, &text->length);
    if (!stream)
        die("memory");
    return stream;
}

Text text_read(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return (Text){0};
    struct stat status = {0};
    fstat(fileno(file), &status);
    Text text = {calloc(status.st_size + 1, 1), status.st_size};
    bool whole = text.data && fread(text.data, 1, text.length, file) == text.length;
    fclose(file);
    return whole ? text : (Text){0};
}

bool text_write(const char *path, Text text)
{
    FILE *file = fopen(path, "we");
    return file && (fwrite(text.data, 1, text.length, file) == text.length) + (fclose(file) == 0) == 2;
}

static int compare_members(const void *a, const void *b)
{
    return strcmp(a, b);
}

void set_add(Set *set, const char *member)
{
    if (!member || !tsearch(member, &set->tree, compare_members))
        die("memory");
}

bool set_has(const Set *set, const char *member)
{
    return tfind(member, &set->tree, compare_members);
}

static void print_member(const void *node, VISIT visit, void *stream)
{
    if (visit == postorder || visit == leaf)
        fprintf(stream, "%s\n", *(const char *const *)node);
}

Text set_to_text(const Set *set)
{
    Text text;
    FILE *stream = text_open(&text);
    twalk_r(set->tree, print_member, stream);
    fclose(stream);
    return text;
}
