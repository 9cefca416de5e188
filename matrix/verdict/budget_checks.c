#include "matrix/verdict/budget_checks.h"

#include "matrix/model/each.h"
#include "matrix/model/kernel_name.h"

#include <fnmatch.h>

#define MAX_OTHERS 10

typedef struct {
    const Budget *budget;
    guint position;
    GPatternSpec *pattern; /* NULL in an entry for artifacts */
    gboolean matched;
} Entry;

/* One figure that is over its budget. */
typedef struct {
    const Entry *entry;
    const Kernel *kernel; /* or else an artifact */
    const Artifact *artifact;
    Figure figure;
    gint64 value, limit;
} Excess;

typedef struct {
    GPtrArray *entries;    /* Entry */
    GArray *excesses;      /* Excess */
    GHashTable *assembled; /* the names of the kernels that have machine code for some sm */
    BudgetVerdict *verdict;
} Judging;

static void entry_free(Entry *entry)
{
    g_clear_pointer(&entry->pattern, g_pattern_spec_free);
    g_free(entry);
}

void budget_verdict_free(BudgetVerdict *verdict)
{
    failed_check_clear(&verdict->check);
    g_free(verdict->unknown);
    g_ptr_array_unref(verdict->others);
    g_ptr_array_unref(verdict->architectures);
    g_free(verdict->warning);
    g_free(verdict);
}

static char *describe_kernel(const Kernel *kernel)
{
    g_autofree char *name = kernel_name_shorten(kernel->name),
                    *source = g_utf8_make_valid(kernel->source, -1);
    return g_strdup_printf("%s in %s, for sm_%s,", name, source, kernel->sm);
}

static void judge_kernel(const Judging *judging, const Kernel *kernel)
{
    gboolean has_machine_code = kernel_figures_have_machine_code(&kernel->figures);
    /* Builds add PTX for newer cards beside the machine code. */
    if (!has_machine_code && g_hash_table_contains(judging->assembled, kernel->name))
        return;
    g_autofree char *name = g_utf8_make_valid(kernel->name, -1);
    gsize length = strlen(name);
    const Entry *deciding[FIGURE_COUNT] = {0};
    EACH (Entry, entry, judging->entries) {
        if (!entry->pattern || !g_pattern_spec_match(entry->pattern, length, name, NULL))
            continue;
        entry->matched = TRUE;
        for (Figure i = 0; i < FIGURE_COUNT; i++)
            deciding[i] = entry->budget->limits[i] == BUDGET_NO_LIMIT ? deciding[i] : entry;
    }
    for (Figure i = 0; i < FIGURE_COUNT; i++) {
        if (!deciding[i])
            continue;
        Excess excess = {
            deciding[i], kernel, NULL, i, kernel->figures.values[i], deciding[i]->budget->limits[i]};
        if (excess.value > excess.limit) {
            g_array_append_val(judging->excesses, excess);
        } else if (excess.value == FIGURE_UNKNOWN && !judging->verdict->unknown) {
            g_autofree char *described = describe_kernel(kernel);
            judging->verdict->unknown =
                has_machine_code
                    ? g_strdup_printf("the machine code of %s does not give its %s", described,
                                      FIGURE_NAMES[i])
                    : g_strdup_printf(
                          "%s was not compiled to machine code, and `verify.ignore` does not list its source",
                          described);
        }
    }
}

static void judge_artifact(const Judging *judging, const Artifact *artifact)
{
    const Entry *deciding = NULL;
    EACH (Entry, entry, judging->entries) {
        if (entry->pattern ||
            fnmatch(entry->budget->artifact, artifact->path, FNM_PATHNAME | FNM_LEADING_DIR) != 0)
            continue;
        entry->matched = TRUE;
        deciding = entry;
    }
    if (deciding && artifact->size > deciding->budget->size)
        g_array_append_vals(judging->excesses,
                            &(Excess){.entry = deciding,
                                      .artifact = artifact,
                                      .value = artifact->size,
                                      .limit = deciding->budget->size},
                            1);
}

/* In the order of the recipe, so that cells with different worst kernels still get one signature. */
static int compare_excesses(gconstpointer first, gconstpointer second)
{
    const Excess *a = first, *b = second;
    if (a->entry != b->entry)
        return a->entry->position < b->entry->position ? -1 : 1;
    return a->figure != b->figure ? (int)a->figure - (int)b->figure
                                  : (a->value < b->value) - (a->value > b->value);
}

static char *describe_excess(const Excess *excess)
{
    static const char *const UNITS[] = {
        [FIGURE_REGISTERS] = "registers",     [FIGURE_SPILLS] = "bytes of spills",
        [FIGURE_STACK] = "bytes of stack",    [FIGURE_SHARED] = "bytes of shared memory",
        [FIGURE_CODE_SIZE] = "bytes of code",
    };
    g_autofree char *subject =
        excess->kernel ? describe_kernel(excess->kernel) : g_strdup(excess->artifact->path);
    return g_strdup_printf("%s has %" G_GINT64_FORMAT " %s, and its budget is %" G_GINT64_FORMAT, subject,
                           excess->value, excess->kernel ? UNITS[excess->figure] : "bytes", excess->limit);
}

static const char *pattern_of(const Entry *entry)
{
    return entry->pattern ? entry->budget->kernels : entry->budget->artifact;
}

static void fail_for_excesses(const Judging *judging)
{
    BudgetVerdict *verdict = judging->verdict;
    g_array_sort(judging->excesses, compare_excesses);
    const Excess *all = (const Excess *)judging->excesses->data;
    guint count = judging->excesses->len;
    for (guint i = 0; i < count; i++) {
        if (i > 0 && i <= MAX_OTHERS)
            g_ptr_array_add(verdict->others, describe_excess(&all[i]));
        if (all[i].kernel &&
            !g_ptr_array_find_with_equal_func(verdict->architectures, all[i].kernel->sm, g_str_equal, NULL))
            g_ptr_array_add(verdict->architectures, g_strdup(all[i].kernel->sm));
    }
    g_autofree char *first = describe_excess(all);
    verdict->check = (FailedCheck){
        CATEGORY_OVER_BUDGET,
        g_strdup_printf("%s of %s", all->kernel ? FIGURE_NAMES[all->figure] : "size", pattern_of(all->entry)),
        count > 1 ? g_strdup_printf("%s; %u more %s over budget", first, count - 1,
                                    count > 2 ? "figures are" : "figure is")
                  : g_strdup(first),
        g_strdup(all->kernel
                     ? "Make the kernel cheaper, or give it a limit of its own at the end of `budgets`. "
                       "`heddle kernels` lists the figures."
                     : "Make the artifact smaller, or raise its size in `budgets`.")};
}

/* Whether entries for all kernels already hold each of its figures to a limit that is no higher. Such an
 * entry protects nothing, so nothing is lost if it matches nothing. */
static gboolean only_raises_limits(const Judging *judging, const Entry *entry)
{
    for (Figure i = 0; entry->pattern && i < FIGURE_COUNT; i++) {
        gint64 own = entry->budget->limits[i], general = BUDGET_NO_LIMIT;
        EACH (const Entry, other, judging->entries)
            if (other != entry && other->pattern && other->budget->limits[i] != BUDGET_NO_LIMIT &&
                g_str_equal(other->budget->kernels, BUDGET_ALL_KERNELS))
                general = other->matched ? other->budget->limits[i] : BUDGET_NO_LIMIT;
        if (own != BUDGET_NO_LIMIT && (general == BUDGET_NO_LIMIT || general > own))
            return FALSE;
    }
    return entry->pattern != NULL;
}

static FailedCheck fail_for_no_match(const Entry *entry)
{
    g_autofree char *pattern = kernel_name_shorten(pattern_of(entry));
    char *message = g_strdup_printf("the budget for \"%s\" matches no %s", pattern,
                                    entry->pattern ? "kernel that the build step made" : "artifact");
    return (FailedCheck){
        CATEGORY_OVER_BUDGET, g_strdup(message), message,
        g_strdup(entry->pattern
                     ? "A pattern must match a whole name as `heddle kernels` prints it, parameters "
                       "included, so end it "
                       "with *. If only some cells have the kernel, move the budget to an override."
                     : "A budget is for the files that `artifacts` names. If only some cells have the file, "
                       "move the "
                       "budget to an override.")};
}

static void judge_patterns(const Judging *judging)
{
    const Entry *first = NULL;
    guint unused = 0;
    EACH (const Entry, entry, judging->entries) {
        if (entry->matched)
            continue;
        if (!only_raises_limits(judging, entry)) {
            judging->verdict->check = fail_for_no_match(entry);
            return;
        }
        first = unused++ ? first : entry;
    }
    if (!first)
        return;
    g_autofree char *pattern = kernel_name_shorten(pattern_of(first));
    judging->verdict->warning =
        unused == 1
            ? g_strdup_printf("the budget for \"%s\" matches no kernel", pattern)
            : g_strdup_printf("the budget for \"%s\" and %u more match no kernel", pattern, unused - 1);
}

static GHashTable *list_assembled(const KernelList *kernels)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; kernels && i < kernels->kernels->len; i++) {
        const Kernel *kernel = kernels->kernels->pdata[i];
        if (kernel_figures_have_machine_code(&kernel->figures))
            g_hash_table_add(names, kernel->name);
    }
    return names;
}

BudgetVerdict *budget_checks_judge(const GPtrArray *budgets, const KernelList *kernels,
                                   const GPtrArray *artifacts)
{
    BudgetVerdict *verdict = g_new(BudgetVerdict, 1);
    *verdict = (BudgetVerdict){.others = g_ptr_array_new_with_free_func(g_free),
                               .architectures = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    g_autoptr(GArray) excesses = g_array_new(FALSE, FALSE, sizeof(Excess));
    g_autoptr(GHashTable) assembled = list_assembled(kernels);
    const Judging judging = {entries, excesses, assembled, verdict};
    EACH (const Budget, budget, budgets) {
        if (budget->kernels ? !kernels : !artifacts)
            continue;
        Entry entry = {budget, entries->len, budget->kernels ? g_pattern_spec_new(budget->kernels) : NULL,
                       FALSE};
        g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
        if (budget->kernels && kernels && kernels->unreadable && !verdict->unknown)
            verdict->unknown = g_utf8_make_valid(kernels->unreadable, -1);
    }
    for (guint i = 0; kernels && i < kernels->kernels->len; i++)
        judge_kernel(&judging, kernels->kernels->pdata[i]);
    for (guint i = 0; artifacts && i < artifacts->len; i++)
        judge_artifact(&judging, artifacts->pdata[i]);

    if (excesses->len > 0) {
        g_clear_pointer(&verdict->unknown, g_free);
        fail_for_excesses(&judging);
    } else if (!verdict->unknown) {
        judge_patterns(&judging);
    }
    return verdict;
}
