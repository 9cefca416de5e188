#include "runners/shim/linked_libraries.h"

#include "runners/shim/shim.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The libraries that come with a toolkit. The driver's, such as libcuda and libnvidia-ml, are the machine's
 * to give, and cuDNN, NCCL and cuSPARSELt have versions of their own. */
#define TOOLKIT_LIBRARIES                                                                                   \
    "lib@(cudart|cudadevrt|culibos|cublas?(Lt)|cufft?(w)|curand|cusolver?(Mg)|cusparse|cufile|cupti|"       \
    "npp@(c|s|i*([a-z]))|nvrtc?(-builtins)|nvJitLink|nvfatbin|nvjpeg|nvblas|nvvm|nvptxcompiler|nvToolsExt)" \
    "?(_*).@(a|so|so.*)"

/* The linker looks here last. The compiler does not know of it. */
#define LINKER_FOLDER "/usr/local/lib"

static bool is_toolkit_library(const char *name)
{
    return starts_with(name, "lib") && fnmatch(TOOLKIT_LIBRARIES, name, FNM_EXTMATCH) == 0;
}

/* A distribution's toolkit has its libraries in the machine's folders. */
static bool is_cells_own(const char *path)
{
    static const char *const FOLDERS[] = {"lib64", "lib64/stubs", NULL};
    struct stat linked, own;
    for (const char *const *folder = FOLDERS; *folder && stat(path, &linked) == 0; folder++)
        if (stat(format("%s/%s/%s", in_wrapper_dir(WRAPPER_DIR_VIEW), *folder, basename(path)), &own) == 0 &&
            own.st_dev == linked.st_dev && own.st_ino == linked.st_ino)
            return true;
    return false;
}

/* The value of "-Xvalue" or "-X value", else NULL. */
static const char *value_of(char **word, const char *option)
{
    if (!starts_with(*word, option))
        return NULL;
    return (*word)[strlen(option)] ? *word + strlen(option) : word[1];
}

static char *find_in(const char *folder, char *const *names)
{
    for (; *names; names++) {
        char *path = format("%s/%s", folder, *names);
        if (access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

/* Looks for the first of the names, in the linker's order. */
static char *search(char **words, char *const *names)
{
    char *path = NULL;
    for (char **word = words; *word && !path; word++)
        if (value_of(word, "-L"))
            path = find_in(value_of(word, "-L"), names);
    char *compiler = in_wrapper_dir("bin/c++");
    for (char *const *name = names; *name && !path; name++) {
        char *answer =
            ask_program(compiler, (char *[]){compiler, format("-print-file-name=%s", *name), NULL});
        path = *answer == '/' ? answer : NULL;
    }
    return path ? path : find_in(LINKER_FOLDER, names);
}

static const char *resolve(char **words, char **word)
{
    const char *name = value_of(word, "-l");
    if (!name)
        return **word != '-' && is_toolkit_library(basename(*word)) ? *word : NULL;
    char *const by_file[] = {format("%s", name + (*name == ':')), NULL};
    char *const by_name[] = {format("lib%s.so", name), format("lib%s.a", name), NULL};
    char *const *names = *name == ':' ? by_file : by_name;
    return is_toolkit_library(names[0]) ? search(words, names) : NULL;
}

/* Puts the words of response files, and the parts of -Wl options, in their place. */
static char **expand(char **words)
{
    Text joined;
    FILE *stream = text_open(&joined);
    for (; *words; words++) {
        const char *contents = **words == '@' ? text_read(*words + 1).data : NULL;
        const char *separators = contents ? " \t\r\n\"'," : starts_with(*words, "-Wl,") ? "," : "\n";
        for (char *part = strtok(format("%s", contents ? contents : *words), separators); part;
             part = strtok(NULL, separators))
            fprintf(stream, "%s\n", part);
    }
    fclose(stream);
    return words_split(joined.data, "\n");
}

void linked_libraries_find(char **words, Set *found)
{
    words = expand(words);
    for (char **word = words; *word; word++)
        if (is_one_of(*word, (const char *const[]){"-c", "-S", "-E", NULL}) && word != words)
            return;
    for (char **word = words; *word; word++) {
        const char *path = resolve(words, word);
        char *real = path && !is_cells_own(path) ? realpath(path, NULL) : NULL;
        if (real)
            set_add(found, real);
    }
}
