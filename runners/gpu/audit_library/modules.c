#include "runners/gpu/audit_library/modules.h"

#include "runners/gpu/audit_library/counts.h"
#include "runners/gpu/audit_library/freestanding.h"
#include "runners/gpu/audit_library/handle_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MAPS_BUFFER_BYTES 65536
#define WRAPPER_MAGIC 0x466243b1

/* What the runtime gives the driver in place of a fat binary. */
typedef struct __attribute__((packed)) {
    uint32_t magic, version;
    const void *fat_binary;
} FatBinaryWrapper;

/* A module's value is one of these, or else the address of its image. PyTorch loads thousands of modules and
 * uses few, so the image's file is looked up only with the first kernel. */
enum {
    NOT_PREBUILT,
    PREBUILT,
};

static HandleMap modules;

static bool is_prebuilt_file(const char *path)
{
    struct stat status;
    return system_call(SYS_newfstatat, AT_FDCWD, (long)path, (long)&status, 0, 0, 0) == 0 &&
           (status.st_mtim.tv_sec == PREBUILT_COPY_SECONDS ||
            status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec < counts_build_start());
}

static uint64_t read_hexadecimal(const char **text)
{
    uint64_t number = 0;
    for (; **text && **text != '-' && **text != ' '; ++*text)
        number = number * 16 + (**text <= '9' ? **text - '0' : **text - 'a' + 10);
    *text += **text != '\0';
    return number;
}

/* `line` is of /proc/self/maps. A program may have read any code into memory that it can write. */
static bool maps_to_prebuilt_file(const char *line, uint64_t address)
{
    uint64_t start = read_hexadecimal(&line), end = read_hexadecimal(&line);
    if (address < start || address >= end || !text_after(line, "r-"))
        return false;
    while (*line && *line != '/')
        line++;
    return is_prebuilt_file(line);
}

static bool search_maps(long maps, char *buffer, uint64_t address)
{
    size_t kept = 0;
    for (long got; (got = system_call(SYS_read, maps, (long)(buffer + kept), (long)(MAPS_BUFFER_BYTES - kept),
                                      0, 0, 0)) > 0;) {
        char *line = buffer, *end = buffer + kept + got;
        for (char *at = line; at < end; at++) {
            if (*at != '\n')
                continue;
            *at = '\0';
            if (maps_to_prebuilt_file(line, address))
                return true;
            line = at + 1;
        }
        kept = bytes_copy(buffer, line, end - line) - buffer;
    }
    return false;
}

static bool is_in_prebuilt_file(uint64_t address)
{
    char *buffer = pages_allocate(MAPS_BUFFER_BYTES);
    if (!buffer)
        return false;
    long maps = system_call(SYS_openat, AT_FDCWD, (long)"/proc/self/maps", O_RDONLY | O_CLOEXEC, 0, 0, 0);
    bool found = search_maps(maps, buffer, address);
    system_call(SYS_close, maps, 0, 0, 0, 0, 0);
    pages_free(buffer, MAPS_BUFFER_BYTES);
    return found;
}

void modules_add_image(void *module, const void *image)
{
    const FatBinaryWrapper *wrapper = image;
    handle_map_set(&modules, module,
                   (uint64_t)(wrapper->magic == WRAPPER_MAGIC ? wrapper->fat_binary : image));
}

void modules_add_file(void *module, const char *path)
{
    handle_map_set(&modules, module, is_prebuilt_file(path) ? PREBUILT : NOT_PREBUILT);
}

void modules_add_alias(void *module, void *library)
{
    handle_map_set(&modules, module, handle_map_get(&modules, library));
}

void modules_remove(void *module)
{
    handle_map_set(&modules, module, NOT_PREBUILT);
}

bool modules_is_prebuilt(void *module)
{
    uint64_t value = handle_map_get(&modules, module);
    if (value > PREBUILT) {
        value = is_in_prebuilt_file(value) ? PREBUILT : NOT_PREBUILT;
        handle_map_set(&modules, module, value);
    }
    return value == PREBUILT;
}
