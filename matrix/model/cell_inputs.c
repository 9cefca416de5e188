#include "matrix/model/cell_inputs.h"

#include "matrix/model/each.h"

#define CARD "card"
#define FETCHED "fetched"
#define FETCH_INPUTS "fetch_inputs"

static json_t *encode_commit(const CellInputs *inputs)
{
    return encode_text(inputs->source->commit);
}

static json_t *encode_edits(const CellInputs *inputs)
{
    return encode_text(inputs->source->edits);
}

static json_t *encode_subdirectory(const CellInputs *inputs)
{
    return encode_text(inputs->source->subdirectory);
}

static json_t *encode_submodules(const CellInputs *inputs)
{
    json_t *commits = json_object();
    EACH (const Submodule, submodule, inputs->source->submodules)
        json_object_set_new(commits, submodule->path, encode_text(submodule->commit));
    return commits;
}

static json_t *encode_axes(const CellInputs *inputs)
{
    return axes_to_json(inputs->axes);
}

static json_t *encode_recipe(const CellInputs *inputs)
{
    return encode_text(inputs->settings_hash ? inputs->settings_hash : inputs->recipe);
}

static json_t *encode_lock(const CellInputs *inputs)
{
    return inputs->lock ? json_incref(inputs->lock) : json_null();
}

static json_t *encode_environment(const CellInputs *inputs)
{
    return encode_variables(inputs->environment);
}

static json_t *encode_host_tools(const CellInputs *inputs)
{
    return encode_variables(inputs->host_tools);
}

static json_t *encode_sandbox(const CellInputs *inputs)
{
    return json_boolean(inputs->sandbox);
}

static json_t *encode_fetched(const CellInputs *inputs)
{
    return encode_text(inputs->fetched);
}

typedef enum {
    HASH_ALWAYS,
    /* Only if the value is not the usual one: null, "" or true. Hashes are stored with test runs, so a new
     * input must leave the hash of a usual cell as it was. */
    HASH_IF_UNUSUAL,
    HASH_NEVER, /* the value follows from other inputs, and is compared only to say what changed */
} Hashing;

typedef struct {
    const char *name;
    json_t *(*encode)(const CellInputs *inputs);
    gboolean of_machine;
    Hashing hashing;
} Input;

static const Input INPUTS[] = {
    {"commit", encode_commit, FALSE, HASH_ALWAYS},
    {"edits", encode_edits, FALSE, HASH_ALWAYS},
    {"subdirectory", encode_subdirectory, FALSE, HASH_IF_UNUSUAL},
    {"submodules", encode_submodules, FALSE, HASH_NEVER},
    {"axes", encode_axes, FALSE, HASH_ALWAYS},
    {"recipe", encode_recipe, FALSE, HASH_ALWAYS},
    {"lock", encode_lock, TRUE, HASH_ALWAYS},
    /* With no sandbox it also holds paths that differ from run to run. */
    {"environment", encode_environment, FALSE, HASH_NEVER},
    {"host_tools", encode_host_tools, TRUE, HASH_ALWAYS},
    {"sandbox", encode_sandbox, TRUE, HASH_IF_UNUSUAL},
    {FETCHED, encode_fetched, TRUE, HASH_IF_UNUSUAL},
};

CellInputs cell_inputs_from_json(const json_t *manifest)
{
    return (CellInputs){
        .source = source_from_json(json_object_get(manifest, "source")),
        .axes = axes_from_json(json_object_get(manifest, "axes")),
        .recipe = decode_text(manifest, "recipe"),
        .settings_hash = decode_text(manifest, "settings_hash"),
        .lock = json_incref(json_object_get(manifest, "lock")),
        .environment = decode_variables(manifest, "environment"),
        .host_tools = decode_variables(manifest, "host_tools"),
        .sandbox = decode_boolean(manifest, "sandbox"),
        .fetched = decode_text(manifest, FETCHED),
        .fetch_inputs = decode_text(manifest, FETCH_INPUTS),
    };
}

void cell_inputs_clear(CellInputs *inputs)
{
    g_clear_pointer(&inputs->source, source_free);
    g_clear_pointer(&inputs->axes, axes_free);
    g_clear_pointer(&inputs->recipe, g_free);
    g_clear_pointer(&inputs->fetched, g_free);
    g_clear_pointer(&inputs->fetch_inputs, g_free);
    g_clear_pointer(&inputs->settings_hash, g_free);
    g_clear_pointer(&inputs->lock, json_decref);
    g_clear_pointer(&inputs->environment, g_strfreev);
    g_clear_pointer(&inputs->host_tools, g_strfreev);
}

static gboolean is_usual(const json_t *value)
{
    return json_is_null(value) || json_is_true(value) || g_strcmp0(json_string_value(value), "") == 0;
}

char *cell_inputs_hash(const CellInputs *inputs, const GPtrArray *cards)
{
    g_autoptr(json_t) values = json_array();
    for (const Input *input = INPUTS; input < INPUTS + G_N_ELEMENTS(INPUTS); input++) {
        g_autoptr(json_t) value = input->encode(inputs);
        if (input->hashing == HASH_ALWAYS)
            json_array_append(values, value);
        else if (input->hashing == HASH_IF_UNUSUAL && !is_usual(value))
            json_array_append_new(values, json_pack("{sO}", input->name, value));
    }
    for (guint i = 0; cards && i < cards->len; i++) {
        const UsedCard *card = cards->pdata[i];
        json_array_append_new(values,
                              json_pack("[o o]", encode_text(card->model), encode_text(card->driver)));
    }
    g_autofree char *text = json_dumps(values, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static void compare(const char *name, const json_t *from, const json_t *to, GPtrArray *differences)
{
    if (json_equal(from ? from : json_null(), to ? to : json_null()))
        return;
    if (!json_is_object(from) || !json_is_object(to)) {
        input_differences_add(differences, name, from, to);
        return;
    }
    g_autoptr(json_t) both = json_copy((json_t *)from);
    json_object_update(both, (json_t *)to);
    const char *key;
    const json_t *ignored;
    json_object_foreach (both, key, ignored) {
        g_autofree char *inner = g_strjoin(".", name, key, NULL);
        compare(inner, json_object_get(from, key), json_object_get(to, key), differences);
    }
}

/* A manifest that does not say what was fetched differs from none in that. */
static void compare_downloads(const CellInputs *from, const CellInputs *to, GPtrArray *differences)
{
    if (!from->fetched || !to->fetched || g_str_equal(from->fetched, to->fetched))
        return;
    g_autoptr(json_t) before = encode_fetched(from);
    g_autoptr(json_t) after = encode_fetched(to);
    compare(FETCHED, before, after, differences);
    g_autoptr(json_t) read_before = encode_text(from->fetch_inputs);
    g_autoptr(json_t) read_after = encode_text(to->fetch_inputs);
    compare(FETCH_INPUTS, read_before, read_after, differences);
}

/* A hash tells a reader nothing, so a difference shows the two texts. */
static void compare_recipes(const CellInputs *from, const CellInputs *to, GPtrArray *differences)
{
    if (from->settings_hash && g_strcmp0(from->settings_hash, to->settings_hash) == 0)
        return;
    g_autoptr(json_t) before = encode_text(from->recipe);
    g_autoptr(json_t) after = encode_text(to->recipe);
    compare("recipe", before, after, differences);
}

GPtrArray *cell_inputs_compare(const CellInputs *from, const CellInputs *to)
{
    GPtrArray *differences = input_differences_new();
    for (const Input *input = INPUTS; input < INPUTS + G_N_ELEMENTS(INPUTS); input++) {
        g_autoptr(json_t) before = input->encode(from);
        g_autoptr(json_t) after = input->encode(to);
        if (input->encode == encode_recipe)
            compare_recipes(from, to, differences);
        else if (input->encode != encode_fetched)
            compare(input->name, before, after, differences);
    }
    compare_downloads(from, to, differences);
    return differences;
}

static json_t *encode_card(const UsedCard *card)
{
    return json_pack("{so so}", "model", encode_text(card->model), "driver", encode_text(card->driver));
}

void cell_inputs_compare_cards(const GPtrArray *from, const GPtrArray *to, GPtrArray *differences)
{
    if (from->len == 0 || to->len == 0)
        return;
    g_autoptr(json_t) before = encode_card(from->pdata[0]);
    g_autoptr(json_t) after = encode_card(to->pdata[0]);
    compare(CARD, before, after, differences);
}

/* `path` is an input's name, or a part of an input such as "host_tools.cmake". */
static gboolean is_of_machine(const char *path)
{
    g_autofree char *name = g_strndup(path, strcspn(path, "."));
    for (const Input *input = INPUTS; input < INPUTS + G_N_ELEMENTS(INPUTS); input++)
        if (g_str_equal(input->name, name))
            return input->of_machine;
    return g_str_equal(name, CARD);
}

gboolean cell_inputs_machine_differs(const GPtrArray *differences)
{
    gboolean asked_for_another = FALSE;
    EACH (const InputDifference, difference, differences)
        asked_for_another |= g_str_equal(difference->input, FETCH_INPUTS);
    EACH (const InputDifference, difference, differences)
        if (is_of_machine(difference->input) &&
            !(asked_for_another && g_str_equal(difference->input, FETCHED)))
            return TRUE;
    return FALSE;
}
