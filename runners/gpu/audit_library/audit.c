/* The audit library. LD_AUDIT makes glibc's loader load it into every program of a GPU step, where it counts
 * the launches and notes other use of the card. These are the functions that the loader calls: see
 * rtld-audit(7). */
#include "runners/gpu/audit_library/counts.h"
#include "runners/gpu/audit_library/driver_symbols.h"
#include "runners/gpu/audit_library/freestanding.h"
#include "runners/gpu/audit_library/static_tls.h"

#define EXPORT __attribute__((visibility("default")))
/* glibc 2.35 brought this version of the interface. */
#define VERSION_WITH_TLS_TUNABLE 2

static Startup startup;
static bool is_counting, has_started;

__attribute__((constructor)) static void set_up(int count, char **arguments, char **environment)
{
    (void)count;
    startup.arguments = arguments;
    startup.environment = environment;
    is_counting = counts_open(environment);
}

/* The functions below are the same in every version. */
EXPORT unsigned la_version(unsigned version)
{
    startup.has_tunable = version >= VERSION_WITH_TLS_TUNABLE;
    return version;
}

EXPORT void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT;
}

static bool is_driver(const struct link_map *object)
{
    const char *name = object->l_name;
    for (const char *at = name; *at; at++)
        if (*at == '/')
            name = at + 1;
    return text_after(name, "libcuda.so");
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)cookie;
    if (!has_started && lmid == LM_ID_BASE)
        static_tls_make_room(&startup, map);
    if (is_counting && is_driver(map) && !driver_symbols_wrap(map))
        counts_mark_incomplete();
    return 0;
}
