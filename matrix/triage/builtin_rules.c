/* Reads the embedded rule files. They are part of the program, so a mistake in one is a bug, and aborts
 * the program. */
#include "matrix/model/each.h"
#include "matrix/triage/rules.h"
#include "matrix/yaml/fields.h"

#include <gio/gio.h>

/* In the order in which their rules are tried. */
static const char *const RULE_FILES[] = {"machine", "toolchain", "compile",  "link",    "runtime",
                                         "depend",  "tests",     "wrappers", "fallback"};

static const char *const RULE_KEYS[] = {"match",    "file",     "from",     "after",    "within", "indented",
                                        "does",     "opens",    "section",  "program",  "prints", "category",
                                        "rank",     "kind",     "amends",   "lookup",   "hint",   "per",
                                        "cascade",  "certain",  "vague",    "measured", "since",  "marks",
                                        "fleeting", "by-topic", "previous", "suggests", "once",   NULL};
static const char *const ACTION_NAMES[] = {"report",    "ignore",    "read-on",  "complain",   "start-test",
                                           "pass-test", "fail-test", "end-test", "place-test", "end-unit",
                                           "move-on",   "forgive",   NULL};
static const char *const RANK_NAMES[] = {"wrapper", "clue", "suspect", "cause", "decisive", NULL};
static const char *const SINCE_NAMES[] = {"nearby", "command", "mark", "start", NULL};
static const char *const SYMPTOM_NAMES[SYMPTOM_COUNT] = {"no-access",   "wrong-cpu",  "stub-driver",
                                                         "bare-result", "no-network", "no-card"};
static const char *const PER_NAMES[] = {"fault", "file", "place", NULL};
static const char *const CASCADE_NAMES[] = {"none", "derails", "drowns", NULL};

static const YamlNode *read_file(BuiltinRules *builtin, const char *name)
{
    g_autofree char *path = g_strdup_printf("/heddle/matrix/triage/rules/%s.yml", name);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, 0, &error);
    YamlDocument *document =
        bytes ? document_parse(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &error) : NULL;
    if (!document)
        g_error("%s", error->message);
    g_ptr_array_add(builtin->documents, document);
    return document->root;
}

static int read_enum(const YamlNode *rule, const char *key, const char *const *names, int otherwise)
{
    const char *name = rule_text(rule, key);
    int choice = name ? decode_name(names, name, -1) : otherwise;
    if (choice < 0)
        g_error("%s:%d: unknown %s \"%s\"", rule->file, rule->line, key, name);
    return choice;
}

static gboolean read_flag(const YamlNode *rule, const char *key)
{
    const YamlNode *node = node_get(rule, key);
    gboolean flag = FALSE;
    g_autoptr(GError) error = NULL;
    if (node && !read_boolean(node, &flag, &error))
        g_error("%s", error->message);
    return flag;
}

const char *rule_text(const YamlNode *mapping, const char *key)
{
    const YamlNode *value = node_get(mapping, key);
    return value ? value->text : NULL;
}

/* A list stands for the alternation of its items, and {name} for that term of syntax.yml. */
static Pattern *read_pattern(const YamlNode *node, const YamlNode *terms)
{
    if (!node)
        return NULL;
    g_autoptr(GString) source = g_string_new(NULL);
    for (guint i = 0; i < node_count(node); i++)
        g_string_append_printf(source, "%s(?:%s)", i ? "|" : "", node_item(node, i)->text);
    EACH (const YamlNode, term, terms->keys) {
        g_autofree char *mention = g_strdup_printf("{%s}", term->text);
        g_autofree char *meaning = g_strdup_printf("(?:%s)", rule_text(terms, term->text));
        g_string_replace(source, mention, meaning, 0);
    }
    /* Every quote in a log line is turned into ' before matching. That quote is awkward to write in YAML,
     * so rules write " for it. */
    return pattern_new(g_strdelimit(source->str, "\"", '\''));
}

Rule *builtin_rule_read(const YamlNode *node, const YamlNode *terms)
{
    EACH (const YamlNode, key, node->keys)
        if (!g_strv_contains(RULE_KEYS, key->text))
            g_error("%s:%d: unknown key \"%s\"", key->file, key->line, key->text);
    Action action = read_enum(node, "does", ACTION_NAMES, ACTION_REPORT);
    Rule *rule = g_new(Rule, 1);
    *rule = (Rule){
        .pattern = read_pattern(node_get(node, "match"), terms),
        .file = read_pattern(node_get(node, "file"), terms),
        .from = rule_text(node, "from"),
        .after = rule_text(node, "after"),
        .within = rule_text(node, "within"),
        .indented = read_flag(node, "indented"),
        .action = action,
        .since = read_enum(node, "since", SINCE_NAMES, SINCE_NEARBY),
        .measured = read_flag(node, "measured"),
        .marks = read_flag(node, "marks"),
        .by_topic = read_flag(node, "by-topic"),
        .previous = read_flag(node, "previous"),
        .fleeting = read_flag(node, "fleeting"),
        .opens = rule_text(node, "opens"),
        .section = rule_text(node, "section"),
        .program = read_flag(node, "program"),
        .prints = read_flag(node, "prints"),
        .category = read_enum(node, "category", CATEGORY_NAMES, CATEGORY_UNKNOWN),
        .suggests = read_enum(node, "suggests", CATEGORY_NAMES, CATEGORY_UNKNOWN),
        .once = read_flag(node, "once"),
        .rank = read_enum(node, "rank", RANK_NAMES, action == ACTION_FAIL_TEST ? RANK_WRAPPER : RANK_CAUSE),
        .kind = rule_text(node, "kind"),
        .amends = rule_text(node, "amends"),
        .lookup = rule_text(node, "lookup"),
        .hint = rule_text(node, "hint"),
        .per = read_enum(node, "per", PER_NAMES, PER_FAULT),
        .cascade = read_enum(node, "cascade", CASCADE_NAMES, CASCADE_NONE),
        .certain = read_flag(node, "certain"),
        .vague = read_flag(node, "vague"),
    };
    return rule;
}

static void read_rules(BuiltinRules *builtin, const char *name, const YamlNode *terms)
{
    const YamlNode *rules = read_file(builtin, name);
    EACH (const YamlNode, node, rules->items)
        triage_rules_take(builtin->rules, builtin_rule_read(node, terms));
}

static void read_syntax(BuiltinRules *builtin, const YamlNode *syntax, const YamlNode *terms)
{
    builtin->prefix = read_pattern(node_get(syntax, "prefix"), terms);
    builtin->severity = read_pattern(node_get(syntax, "severity"), terms);
    /* No rule has this number. The entry only makes the prefilter pass lines that may be diagnostics. */
    prefilter_add(builtin->rules->prefilter, pattern_source(builtin->severity), builtin->rules->rules->len);
    builtin->plain_warning = read_pattern(node_get(syntax, "plain-warning"), terms);
    builtin->noise = read_pattern(node_get(syntax, "noise"), terms);
    builtin->hedge = read_pattern(node_get(syntax, "hedge"), terms);
    builtin->prose = read_pattern(node_get(syntax, "prose"), terms);
    builtin->place = read_pattern(node_get(syntax, "place"), terms);
    builtin->imprecision = read_pattern(node_get(syntax, "imprecision"), terms);
    builtin->lead_in = read_pattern(node_get(syntax, "lead-in"), terms);
    builtin->logged = read_pattern(node_get(syntax, "logged"), terms);
    builtin->wants_card = read_pattern(node_get(syntax, "wants-card"), terms);
    builtin->finale = read_pattern(node_get(syntax, "finale"), terms);
    builtin->routine = read_pattern(node_get(syntax, "routine"), terms);
    for (int symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
        builtin->symptoms[symptom] =
            read_pattern(node_get(node_get(syntax, "symptoms"), SYMPTOM_NAMES[symptom]), terms);
    EACH (const YamlNode, node, node_get(syntax, "margins")->items)
        g_ptr_array_add(builtin->tolerances, read_pattern(node, terms));
    EACH (const YamlNode, node, node_get(syntax, "topics")->items) {
        KeywordRule topic = {read_pattern(node_get(node, "match"), terms),
                             read_enum(node, "category", CATEGORY_NAMES, -1)};
        g_ptr_array_add(builtin->keyword_rules, g_memdup2(&topic, sizeof topic));
    }
    EACH (const YamlNode, node, node_get(syntax, "diagnostics")->items) {
        DiagnosticFormat format = {read_pattern(node_get(node, "match"), terms), rule_text(node, "from")};
        g_ptr_array_add(builtin->formats, g_memdup2(&format, sizeof format));
    }
}

const BuiltinRules *builtin_rules_get(void)
{
    static BuiltinRules builtin;
    static gsize is_read;
    if (g_once_init_enter(&is_read)) {
        builtin = (BuiltinRules){.rules = triage_rules_new(),
                                 .formats = g_ptr_array_new(),
                                 .keyword_rules = g_ptr_array_new(),
                                 .tolerances = g_ptr_array_new(),
                                 .documents = g_ptr_array_new()};
        const YamlNode *syntax = read_file(&builtin, "syntax"), *terms = node_get(syntax, "terms");
        read_rules(&builtin, "markers", terms);
        builtin.marker_count = builtin.rules->rules->len;
        for (guint i = 0; i < builtin.marker_count; i++) {
            const Rule *marker = builtin.rules->rules->pdata[i];
            if (!marker->after && !marker->within)
                pattern_set_add(&builtin.context_free_markers, i);
        }
        for (gsize i = 0; i < G_N_ELEMENTS(RULE_FILES); i++)
            read_rules(&builtin, RULE_FILES[i], terms);
        read_syntax(&builtin, syntax, terms);
        builtin.cuda_facts = read_file(&builtin, "cuda_facts");
        g_once_init_leave(&is_read, 1);
    }
    return &builtin;
}
