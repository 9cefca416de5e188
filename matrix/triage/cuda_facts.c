#include "matrix/triage/cuda_facts.h"

#include "matrix/model/each.h"
#include "matrix/triage/rules.h"

#include <string.h>

static gboolean names_it(const YamlNode *entry, const char *qualified, const char *subject)
{
    EACH (const YamlNode, name, node_get(entry, "names")->items)
        if (g_pattern_match_simple(name->text, strstr(name->text, "::") ? qualified : subject))
            return TRUE;
    return FALSE;
}

static gboolean has_older_architecture(const Axes *axes, const char *needed)
{
    g_auto(GStrv) architectures = axes_architectures(axes);
    for (char **sm = architectures; *sm; sm++)
        if (axis_value_compare(*sm, needed) < 0)
            return TRUE;
    return !architectures[0];
}

static gboolean fits(const YamlNode *entry, const Axes *axes)
{
    const char *cuda = axes_get(axes, AXIS_CUDA), *cpu = axes_get(axes, AXIS_CPU);
    const char *removed = rule_text(entry, "removed"), *added = rule_text(entry, "added");
    const char *sm = rule_text(entry, "sm"), *only_on = rule_text(entry, "only");
    if ((removed || added || sm) && !axes_use_cuda(axes))
        return FALSE;
    if (cuda && removed && axis_value_compare(cuda, removed) < 0)
        return FALSE;
    if (cuda && added && axis_value_compare(cuda, added) >= 0)
        return FALSE;
    if (cpu && only_on && g_str_equal(cpu, only_on))
        return FALSE;
    return !sm || has_older_architecture(axes, sm);
}

void cuda_facts_look_up(const char *table, const char *scope, const char *subject, const Axes *axes,
                        Category *category, const char **hint)
{
    g_autofree char *qualified = g_strconcat(scope ? scope : "", "::", subject, NULL);
    EACH (const YamlNode, entry, node_get(builtin_rules_get()->cuda_facts, table)->items) {
        if (!names_it(entry, qualified, subject) || (axes && !fits(entry, axes)))
            continue;
        *category = decode_name(CATEGORY_NAMES, rule_text(entry, "category"), *category);
        *hint = rule_text(entry, "hint");
        return;
    }
}

const char *cuda_facts_hint(Category category)
{
    return rule_text(node_get(builtin_rules_get()->cuda_facts, "advice"), CATEGORY_NAMES[category]);
}
