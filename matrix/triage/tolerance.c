#include "matrix/triage/tolerance.h"

#include "matrix/model/each.h"
#include "matrix/triage/rules.h"

#include <math.h>

enum {
    OBSERVED,
    LIMIT,
    RELATIVE,
    RELATIVE_LIMIT,
    GOT,
    WANTED
};

static const char *const GROUPS[TOLERANCE_FIGURES] = {"observed", "limit", "relative",
                                                      "rtol",     "got",   "wanted"};

void tolerance_read(Tolerance *tolerance, Matcher *matcher, const char *text, gsize length)
{
    EACH (Pattern, pattern, builtin_rules_get()->tolerances) {
        if (!matcher_find(matcher, pattern, text, length))
            continue;
        for (int figure = 0; figure < TOLERANCE_FIGURES; figure++) {
            g_autofree char *number = matcher_group(matcher, GROUPS[figure]);
            if (number && !tolerance->known[figure]) {
                tolerance->figures[figure] = g_ascii_strtod(number, NULL);
                tolerance->known[figure] = TRUE;
            }
        }
    }
}

gboolean tolerance_get(const Tolerance *tolerance, double *observed, double *limit)
{
    const double *figures = tolerance->figures;
    const gboolean *known = tolerance->known;
    gboolean has_values = known[GOT] && known[WANTED];
    gboolean has_absolute = (known[OBSERVED] || has_values) && known[LIMIT];
    gboolean has_relative = (known[RELATIVE] || has_values) && known[RELATIVE_LIMIT];
    double difference = fabs(figures[GOT] - figures[WANTED]);

    /* An absolute limit of 0 beside a relative one means that only the relative one was set. */
    if (has_absolute && (figures[LIMIT] > 0 || !has_relative)) {
        *observed = known[OBSERVED] ? figures[OBSERVED] : difference;
        *limit = figures[LIMIT];
    } else if (has_relative) {
        *observed = known[RELATIVE] ? figures[RELATIVE] : difference / fabs(figures[WANTED]);
        *limit = figures[RELATIVE_LIMIT];
    }
    return has_absolute || has_relative;
}
