/* Maps the driver's handles to words, in a fixed amount of memory. It takes no lock, so a fork or a signal
 * cannot leave it locked. A map of zeros is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HANDLE_MAP_BITS 17

typedef struct {
    struct {
        const void *handle;
        uint64_t value;
    } slots[1 << HANDLE_MAP_BITS];
} HandleMap;

/* 0 if the handle has no value. */
uint64_t handle_map_get(HandleMap *map, const void *handle);
/* Returns false if there is no room for the handle. */
bool handle_map_set(HandleMap *map, const void *handle, uint64_t value);
