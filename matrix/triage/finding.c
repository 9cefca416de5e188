#include "matrix/triage/finding.h"

#include "matrix/triage/cuda_facts.h"
#include "matrix/triage/signature.h"

static void set_rule(Finding *finding, const Rule *rule)
{
    finding->rule = rule;
    finding->category = rule->category;
    finding->kind = rule->kind ? rule->kind : CATEGORY_NAMES[rule->category];
}

Finding *finding_new(const Rule *rule, gint64 line, char *text)
{
    Finding *finding = g_rc_box_new(Finding);
    *finding = (Finding){.keyword_category = CATEGORY_UNKNOWN,
                         .rank = rule->rank,
                         .line = line,
                         .last_line = line,
                         .text = text,
                         .is_recoverable = rule->fleeting,
                         .is_confirmed = rule->certain};
    set_rule(finding, rule);
    return finding;
}

Finding *finding_ref(Finding *finding)
{
    return g_rc_box_acquire(finding);
}

static void finding_clear(Finding *finding)
{
    g_free(finding->subject);
    g_free(finding->scope);
    g_free(finding->text);
    g_free(finding->words);
    g_free(finding->file);
}

void finding_unref(Finding *finding)
{
    g_rc_box_release_full(finding, (GDestroyNotify)finding_clear);
}

static char *lower_case(const char *text)
{
    return g_ascii_strdown(text, -1);
}

/* The groups that make up a subject, and what is done to each. */
static const struct {
    const char *name;
    char *(*reduce)(const char *text);
} SUBJECT_GROUPS[] = {
    {"subject", g_strdup},
    {"words", lower_case},
    {"name", signature_bare_name},
    {"message", signature_scrub},
};

void finding_take_groups(Finding *finding, const Matcher *matcher)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SUBJECT_GROUPS); i++) {
        g_autofree char *group = matcher_group(matcher, SUBJECT_GROUPS[i].name);
        if (!group)
            continue;
        g_autofree char *before = finding->subject, *part = SUBJECT_GROUPS[i].reduce(group);
        finding->subject = before ? g_strconcat(before, " ", part, NULL) : g_steal_pointer(&part);
    }
    g_autofree char *scope = matcher_group(matcher, "scope");
    if (scope && !finding->scope)
        finding->scope = signature_bare_name(scope);
    if (!finding->file)
        finding->file = matcher_group(matcher, "file");
}

void finding_amend(Finding *finding, const Rule *rule, const Matcher *matcher)
{
    finding->is_amended = TRUE;
    if (rule->category == CATEGORY_COMPILER_CRASH)
        finding->rank = RANK_CAUSE;
    if (rule->category != CATEGORY_UNKNOWN)
        set_rule(finding, rule);
    finding_take_groups(finding, matcher);
}

gboolean finding_is_known(const Finding *finding)
{
    return finding->category != CATEGORY_UNKNOWN || finding->keyword_category != CATEGORY_UNKNOWN;
}

static gboolean is_alike(const Finding *a, const Finding *b)
{
    return g_str_equal(a->kind, b->kind) && !g_strcmp0(a->subject, b->subject) &&
           !g_strcmp0(a->scope, b->scope);
}

static char *signature_file(const Finding *finding)
{
    gboolean has_file = finding->rule->per != PER_FAULT || category_is_assertion(finding->category);
    return has_file && finding->file ? signature_file_stem(finding->file) : NULL;
}

gboolean finding_repeats(const Finding *a, const Finding *b)
{
    if (!is_alike(a, b))
        return FALSE;
    g_autofree char *stem_a = signature_file(a), *stem_b = signature_file(b);
    return !g_strcmp0(stem_a, stem_b);
}

char *triage_test_signature(Category category, const char *test)
{
    return signature_make(CATEGORY_NAMES[category], NULL, test);
}

static char *make_test_signature(const Finding *finding, Category category, const char *test,
                                 gboolean is_program)
{
    if (!is_program || !finding->subject || category == CATEGORY_TIMEOUT)
        return triage_test_signature(category, test);
    /* A test program holds many checks, so its message identifies the check that failed. If the message
     * names a source file, the program's name is left out, so that the signature does not depend on the
     * tool that ran the program. */
    g_autofree char *stem = finding->file ? signature_file_stem(finding->file) : NULL;
    return signature_make(CATEGORY_NAMES[category], finding->subject, stem ? stem : test);
}

static char *make_signature(const Finding *finding, Category category, const char *test, gboolean is_program)
{
    if (test && (category_is_assertion(category) || category == CATEGORY_TIMEOUT))
        return make_test_signature(finding, category, test, is_program);
    g_autofree char *file_stem = signature_file(finding);
    g_autofree char *subject =
        g_strconcat(finding->scope ? finding->scope : "", finding->scope ? "::" : "", finding->subject, NULL);
    /* A test case's name may go into the signature. A program's name may not, because it depends on the
     * tool that ran the program. */
    gboolean by_test = !file_stem && finding->rule->per == PER_PLACE && !is_program;
    return signature_make(finding->kind, subject, by_test ? test : file_stem);
}

static char *fill_in(const char *hint, const Finding *finding)
{
    if (!hint)
        return NULL;
    g_autoptr(GString) filled = g_string_new(hint);
    g_string_replace(filled, "$subject", finding->subject ? finding->subject : "", 0);
    return g_utf8_make_valid(filled->str, -1);
}

gboolean category_is_about_card(Category keyword_category)
{
    return keyword_category == CATEGORY_NO_KERNEL_IMAGE || keyword_category == CATEGORY_GPU_ARCH_TOO_OLD ||
           keyword_category == CATEGORY_DRIVER_MISMATCH || keyword_category == CATEGORY_GPU_OUT_OF_MEMORY ||
           keyword_category == CATEGORY_KERNEL_RESOURCES || keyword_category == CATEGORY_GPU_MEMORY_ERROR;
}

static gboolean lacks_build_input(const Finding *finding)
{
    return finding->category == CATEGORY_MISSING_HEADER || g_str_equal(finding->kind, "library") ||
           g_str_equal(finding->kind, "package");
}

Failure *finding_to_failure(const Finding *finding, const char *test, gboolean is_program, const Axes *axes)
{
    Category category =
        test && finding->category == CATEGORY_UNKNOWN ? CATEGORY_TEST_FAILURE : finding->category;
    if (test ? category_is_about_card(finding->keyword_category)
             : finding->keyword_category != CATEGORY_UNKNOWN)
        category = finding->keyword_category;
    /* A test that cannot find a file or a server does not prove that the machine is at fault. */
    if (test && finding->rank == RANK_CLUE &&
        (category == CATEGORY_MISSING_DEPENDENCY || category == CATEGORY_INFRASTRUCTURE))
        category = CATEGORY_TEST_FAILURE;
    /* Make the signature before the lookup below: a signature must not depend on the axes, which a pasted
     * log lacks. */
    char *signature = make_signature(finding, category, test, is_program);
    const char *hint = finding->rule->hint;
    if (finding->rule->lookup && finding->subject)
        cuda_facts_look_up(finding->rule->lookup, finding->scope, finding->subject, axes, &category, &hint);

    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.signature = signature,
                         .category = category,
                         .line = finding->line,
                         .text = g_strdup(finding->text),
                         .file = g_strdup(finding->file),
                         .hint = fill_in(hint ? hint : cuda_facts_hint(category), finding),
                         .test = g_strdup(test),
                         .missing = lacks_build_input(finding) ? g_strdup(finding->subject) : NULL};
    failure->symptoms[SYMPTOM_NO_NETWORK] = g_strcmp0(finding->rule->kind, "network") == 0;
    failure->has_tolerance = tolerance_get(&finding->tolerance, &failure->observed, &failure->limit);
    return failure;
}

Failure *triage_runner_failure(Category category, const char *subject, const char *file, const char *text,
                               gint64 line)
{
    g_autofree char *file_stem = file ? signature_file_stem(file) : NULL;
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.signature = signature_make(CATEGORY_NAMES[category], subject, file_stem),
                         .category = category,
                         .line = line,
                         .text = g_strdup(text),
                         .file = g_strdup(file),
                         .hint = g_strdup(cuda_facts_hint(category)),
                         .origin = ORIGIN_RUNNER};
    return failure;
}
