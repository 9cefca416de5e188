#include "runners/shim/compile_inputs.h"

#include "runners/shim/shim.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the list of names, this represents the macros that depend on SOURCE_DATE_EPOCH. It cannot be a file's
 * name, since it has a slash. */
#define DATED "/date"
#define PRECOMPILED ".gch"
#define LEADS_TO " -> "

static const char *const WRITABLE[] = {SOURCE_MOUNT, HOME_MOUNT, "/tmp", NULL};

static void add_name(Set *names, const char *path, size_t length)
{
    const char *slash = memrchr(path, '/', length), *name = slash ? slash + 1 : path;
    set_add(names, strndup(name, path + length - name));
}

/* Adds anything that is written like a header's name. That also finds names that reach an #include through a
 * macro. Returns where the directive ends. */
static const char *read_directive(Set *names, const char *at)
{
    for (; *at && (*at != '\n' || at[-1] == '\\' || (at[-1] == '\r' && at[-2] == '\\')); at++) {
        if (*at != '<' && *at != '"')
            continue;
        size_t length = strcspn(at + 1, "<>\"\\\n");
        if (at[length + 1] && at[length + 1] != '\n')
            add_name(names, at + 1, length);
    }
    return at;
}

/* False if the text brings in a file that the compiler does not list. */
static bool read_names(Set *names, Text text)
{
    for (const char *at = text.data; (at = strchr(at, '#'));)
        at = read_directive(names, at);
    if (strstr(text.data, "__DATE__") || strstr(text.data, "__TIME__") || strstr(text.data, "__TIMESTAMP__"))
        set_add(names, DATED);
    return strlen(text.data) == text.length && !strstr(text.data, ".incbin") &&
           !strstr(text.data, "\".include");
}

bool is_earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool is_unchanged(const char *path, struct timespec since)
{
    struct stat status;
    return stat(path, &status) == 0 && !is_earlier(since, status.st_ctim);
}

/* The next word of a rule for make, without its escapes; NULL at the end. */
static char *next_word(char **at)
{
    char *from = *at;
    while (*from && (strchr(" \t\n", *from) || starts_with(from, "\\\n")))
        from++;
    char *word = from, *to = from;
    for (; *from && !strchr(" \t\n", *from); *to++ = *from++)
        from += starts_with(from, "\\ ") || starts_with(from, "\\#") || starts_with(from, "$$");
    *at = from + (*from != '\0');
    *to = '\0';
    return *word ? word : NULL;
}

static void list_files(Set *files, const CompilerCall *call, Text list)
{
    char *at = format("%s", list.data);
    bool past_targets = false;
    for (char *word; (word = next_word(&at));) {
        bool target = word[strlen(word) - 1] == ':';
        if (past_targets && !target)
            set_add(files, word);
        past_targets |= target;
    }
    /* Add files that options name, such as a sanitizer's ignore list. */
    for (char **word = call->words + 1; *word; word++) {
        const char *value = strrchr(*word, '=');
        struct stat status;
        if (value && **word == '-' && !starts_with_one_of(*word, (const char *[]){"-D", "--image", NULL}) &&
            stat(++value, &status) == 0 && S_ISREG(status.st_mode) && strcmp(value, call->output) != 0)
            set_add(files, value);
    }
}

static void print_for_make(FILE *rule, const char *path)
{
    for (; *path; path++)
        fprintf(rule, "%s%c", strchr(" #", *path) ? "\\" : *path == '$' ? "$" : "", *path);
}

static bool are_unchanged(Text candidates, struct timespec began)
{
    bool settled =
        !strstr(candidates.data, PRECOMPILED "\n") && !strstr(candidates.data, PRECOMPILED LEADS_TO);
    for (char *path = strtok(format("%s", candidates.data), "\n"); path; path = strtok(NULL, "\n"))
        settled &= strstr(path, LEADS_TO) || is_unchanged(path, began);
    return settled;
}

/* Adds the headers that options name. Such a header is in no directive, and gcc leaves it off its list if it
 * is precompiled. */
static bool read_options(Set *names, char **words)
{
    static const char *const FORCE[] = {"-include", "--include=", "--include", "-imacros", NULL};
    bool known = true;
    for (; *words; words++) {
        const char *const *option = FORCE;
        while (*option && !starts_with(*words, *option))
            option++;
        const char *header = !*option                    ? NULL
                             : (*words)[strlen(*option)] ? *words + strlen(*option)
                                                         : words[1];
        if (header)
            add_name(names, header, strlen(header));
        if (starts_with(*words, "-D")) {
            char *directive = format("#%s", *words);
            known &= read_names(names, (Text){directive, strlen(directive)});
        }
    }
    return known;
}

static char *size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? format("%ld", (long)status.st_size) : NULL;
}

/* gcc does not list an identical copy of a header that has `#pragma once`, although it reads the copy. So add
 * every candidate that has the size of such a header. */
static void add_copies(Set *files, const Set *sizes, Text candidates)
{
    for (char *path = strtok(format("%s", candidates.data), "\n"); path; path = strtok(NULL, "\n")) {
        const char *arrow = strstr(path, LEADS_TO);
        path = arrow ? strndup(path, arrow - path) : path;
        const char *size = size_of(path);
        if (size && set_has(sizes, size))
            set_add(files, path);
    }
}

static bool write_rule(Text *text, const Set *files, struct timespec began)
{
    bool known = true;
    FILE *rule = text_open(text);
    fputs("entry:", rule);
    const char *folder = get_current_dir_name();
    for (char *path = strtok(set_to_text(files).data, "\n"); path; path = strtok(NULL, "\n")) {
        known &= is_unchanged(path, began) && !strpbrk(path, ":\\");
        fputc(' ', rule);
        print_for_make(rule, *path == '/' ? path : format("%s/%s", folder, path));
    }
    fputc('\n', rule);
    fclose(rule);
    return known;
}

bool compile_inputs_gather(CompileInputs *inputs, const CompilerCall *call, Text list, struct timespec began)
{
    Set files = {0}, names = {0}, sizes_read_once = {0};
    list_files(&files, call, list);
    bool has_source = set_has(&files, call->source) ||
                      (starts_with(call->source, "./") && set_has(&files, call->source + 2));
    if (!has_source || !read_options(&names, call->words))
        return false;
    for (char *path = strtok(set_to_text(&files).data, "\n"); path; path = strtok(NULL, "\n")) {
        Text text = text_read(path);
        if (!text.data || !read_names(&names, text))
            return false;
        if (strstr(text.data, "once"))
            set_add(&sizes_read_once, format("%zu", text.length));
        free(text.data);
        /* Leave out the source's name. The compiler does not search for it, and many files often share that
         * name. */
        if (strcmp(basename(path), basename(call->source)) != 0)
            add_name(&names, path, strlen(path));
    }
    inputs->names = set_to_text(&names);
    inputs->candidates = compile_inputs_find_candidates(inputs->names);
    add_copies(&files, &sizes_read_once, inputs->candidates);
    return write_rule(&inputs->files, &files, began) && are_unchanged(inputs->candidates, began);
}

static bool is_asked_for(const Set *names, const char *name)
{
    const char *dot = strrchr(name, '.');
    return set_has(names, dot && strcmp(dot, PRECOMPILED) == 0 ? strndup(name, dot - name) : name);
}

static void find_candidates_below(const char *folder, const Set *names, Set *candidates)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        bool asked_for = is_asked_for(names, entry->d_name);
        if ((entry->d_type == DT_REG && !asked_for) ||
            is_one_of(entry->d_name, (const char *[]){".", "..", ".git", NULL}))
            continue;
        char *path = format("%s/%s", folder, entry->d_name), target[PATH_MAX];
        struct stat status;
        bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
        /* A link to a folder can give any file a new path. */
        if (readlink(path, target, sizeof target) >= 0 && (asked_for || is_folder))
            set_add(candidates, format("%s" LEADS_TO "%s", path, realpath(path, target) ? target : ""));
        else if (asked_for && (!is_folder || strstr(entry->d_name, PRECOMPILED)))
            set_add(candidates, path);
        else if (is_folder)
            find_candidates_below(path, names, candidates);
    }
    closedir(entries);
}

Text compile_inputs_find_candidates(Text names)
{
    Set set = {0}, candidates = {0};
    for (char *name = strtok(strndup(names.data, names.length), "\n"); name; name = strtok(NULL, "\n"))
        set_add(&set, name);
    for (const char *const *folder = WRITABLE; *folder; folder++)
        find_candidates_below(*folder, &set, &candidates);
    const char *date = getenv("SOURCE_DATE_EPOCH");
    if (set_has(&set, DATED))
        set_add(&candidates, format(DATED LEADS_TO "%s", date ? date : format("%ld", (long)time(NULL))));
    return set_to_text(&candidates);
}
