/* The shim has no libelf. runners/device_code/ has the full reader of cubins. */
#include "runners/shim/unmarked_spills.h"

#include <elf.h>
#include <string.h>

#define LAST_ABI_WITH_VERSION 7
/* The type of .nv.info and of .nv.info.NAME, which are lists of attributes. */
#define SECTION_OF_ATTRIBUTES SHT_LOPROC
#define FORMAT_SIZED 4
#define ATTRIBUTE_FRAME_SIZE 0x11

typedef struct {
    uint8_t format, name;
    uint16_t size; /* of the value that follows, if the format is FORMAT_SIZED */
} Attribute;

typedef struct {
    uint32_t symbol, bytes;
} FrameSize;

static bool read_at(const char *data, size_t size, uint64_t offset, void *into, size_t length)
{
    return offset <= size && length <= size - offset && memcpy(into, data + offset, length);
}

static bool may_list_frame(const char *list, size_t size)
{
    for (size_t at = 0; at < size;) {
        Attribute attribute;
        FrameSize frame;
        if (!read_at(list, size, at, &attribute, sizeof attribute))
            return true;
        at += sizeof attribute;
        if (attribute.name == ATTRIBUTE_FRAME_SIZE &&
            (!read_at(list, size, at, &frame, sizeof frame) || frame.bytes > 0))
            return true;
        at += attribute.format == FORMAT_SIZED ? attribute.size : 0;
    }
    return false;
}

bool unmarked_spills_are_possible(const void *cubin, size_t size)
{
    Elf64_Ehdr header;
    if (!read_at(cubin, size, 0, &header, sizeof header) || header.e_machine != EM_CUDA)
        return true;
    if (header.e_ident[EI_ABIVERSION] > LAST_ABI_WITH_VERSION ||
        header.e_version >= FIRST_VERSION_THAT_MARKS_SPILLS)
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        if (!read_at(cubin, size, header.e_shoff + i * sizeof section, &section, sizeof section))
            return true;
        if (section.sh_type == SECTION_OF_ATTRIBUTES && section.sh_info == 0 &&
            (section.sh_offset > size || section.sh_size > size - section.sh_offset ||
             may_list_frame((const char *)cubin + section.sh_offset, section.sh_size)))
            return true;
    }
    /* With very many sections, their count is elsewhere. */
    return header.e_shnum == 0;
}
