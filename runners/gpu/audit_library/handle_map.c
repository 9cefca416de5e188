#include "runners/gpu/audit_library/handle_map.h"

#include "runners/gpu/audit_library/freestanding.h"

#define MAX_PROBES 64

/* A handle keeps its slot for good. The driver uses a freed handle's address again, so few slots go stale. */
static uint64_t *find_value(HandleMap *map, const void *handle, bool may_add)
{
    size_t first = (uintptr_t)handle * 0x9e3779b97f4a7c15 >> (64 - HANDLE_MAP_BITS);
    for (size_t probe = 0; handle && probe < MAX_PROBES; probe++) {
        size_t at = (first + probe) % COUNT_OF(map->slots);
        const void *found = __atomic_load_n(&map->slots[at].handle, __ATOMIC_ACQUIRE);
        if (!found && !may_add)
            return NULL;
        if (!found && __atomic_compare_exchange_n(&map->slots[at].handle, &found, handle, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            found = handle;
        if (found == handle)
            return &map->slots[at].value;
    }
    return NULL;
}

uint64_t handle_map_get(HandleMap *map, const void *handle)
{
    const uint64_t *value = find_value(map, handle, false);
    return value ? __atomic_load_n(value, __ATOMIC_ACQUIRE) : 0;
}

bool handle_map_set(HandleMap *map, const void *handle, uint64_t value)
{
    uint64_t *place = find_value(map, handle, true);
    if (place)
        __atomic_store_n(place, value, __ATOMIC_RELEASE);
    return place;
}
