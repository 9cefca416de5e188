#include "matrix/model/manifest_diff.h"

#include "matrix/model/each.h"

GPtrArray *manifest_compare_inputs(const Manifest *from, const Manifest *to)
{
    g_auto(CellInputs) none = {.source = source_new(), .axes = axes_new()};
    return cell_inputs_compare(from ? &from->inputs : &none, to ? &to->inputs : &none);
}

/* Adds the path of each artifact of `one` that `other` lacks. With `or_changed`, also those that it has with
 * another hash. */
static void add_unmatched(GStrvBuilder *paths, const Manifest *one, const Manifest *other,
                          gboolean or_changed)
{
    if (!one)
        return;
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    if (other)
        EACH (Artifact, artifact, other->artifacts)
            if (artifact->path)
                g_hash_table_insert(by_path, artifact->path, artifact);
    EACH (const Artifact, artifact, one->artifacts) {
        if (!artifact->path)
            continue;
        const Artifact *same_path = g_hash_table_lookup(by_path, artifact->path);
        if (!same_path || (or_changed && g_strcmp0(same_path->sha256, artifact->sha256) != 0))
            g_strv_builder_add(paths, artifact->path);
    }
}

GStrv manifest_compare_artifacts(const Manifest *from, const Manifest *to)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    add_unmatched(paths, from, to, TRUE);
    add_unmatched(paths, to, from, FALSE);
    return g_strv_builder_end(paths);
}
