/* Reads a program or library that the loader has mapped, but has not yet relocated. */
#pragma once

#include <link.h>

/* The entry of the dynamic section with this tag, or NULL. */
Elf64_Dyn *object_find_entry(const struct link_map *object, Elf64_Sxword tag);
/* The table that such an entry points at, or NULL. */
void *object_find_table(const struct link_map *object, Elf64_Sxword tag);
size_t object_count_symbols(const struct link_map *object);
/* A library's segment of this type, or NULL. */
const Elf64_Phdr *object_find_segment(const struct link_map *library, Elf64_Word type);
