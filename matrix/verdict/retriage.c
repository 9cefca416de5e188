#include "matrix/verdict/retriage.h"

#include "matrix/model/each.h"

#define HEAD_BYTES 64

struct Retriage {
    const TriageRules *rules;
    Cell *cell;
    const Step *step; /* the step that failed, or NULL */
    char *retry_note;
    Triage *triage;
    gint64 line;
    GString *head;  /* the start of the current line, held back until it shows whether the runner wrote it */
    gboolean ended; /* the step's output has ended */
    gboolean lost;  /* a failure lay in a part of the log that was not kept */
};

void signature_rename_free(SignatureRename *renaming)
{
    g_free(renaming->from);
    g_free(renaming->to);
    g_free(renaming);
}

Retriage *retriage_new(const TriageRules *rules, Cell *cell)
{
    const char *name = ((const Failure *)cell->outcome.failures->pdata[0])->step;
    Retriage *retriage = g_new(Retriage, 1);
    *retriage = (Retriage){rules,
                           cell,
                           name ? outcome_find_step(&cell->outcome, name) : NULL,
                           g_strconcat(LOG_NOTE_PREFIX "step ", name, ", retry ", NULL),
                           .line = 1,
                           .head = g_string_new(NULL)};
    return retriage;
}

void retriage_free(Retriage *retriage)
{
    g_clear_pointer(&retriage->triage, triage_free);
    g_string_free(retriage->head, TRUE);
    g_free(retriage->retry_note);
    g_free(retriage);
}

/* Whether the runner detected the failure, and not triage. A failure from a recipe's `fail` pattern has
 * its text from the log, so it is recognised by the outcome's reason. */
static gboolean is_from_runner(const Outcome *outcome, const Failure *failure)
{
    return (failure->text && g_str_has_prefix(failure->text, LOG_NOTE_PREFIX)) ||
           (failure == outcome->failures->pdata[0] && outcome->state == CELL_FAILED && outcome->reason &&
            !strstr(outcome->reason, "exited with status"));
}

static void read_runner_line(Retriage *retriage)
{
    const Outcome *outcome = &retriage->cell->outcome;
    if (retriage->line == retriage->step->line ||
        (retriage->triage && g_str_has_prefix(retriage->head->str, retriage->retry_note))) {
        g_clear_pointer(&retriage->triage, triage_free);
        retriage->triage = triage_new(retriage->rules, retriage->cell->axes, retriage->line + 1);
        return;
    }
    EACH (const Step, step, outcome->steps)
        retriage->ended |= retriage->triage && step->line == retriage->line;
    EACH (const Failure, failure, outcome->failures)
        retriage->lost |= failure->line == retriage->line && !is_from_runner(outcome, failure);
    if (retriage->triage)
        triage_feed(retriage->triage, "\n", 1);
}

/* `data` reaches at most to the end of one line. */
static void take_piece(Retriage *retriage, const char *data, gsize length)
{
    GString *head = retriage->head;
    gboolean ends_line = data[length - 1] == '\n', was_held = head->len < HEAD_BYTES;
    gsize held = MIN(length, HEAD_BYTES - head->len);
    g_string_append_len(head, data, (gssize)held);
    if (!ends_line && head->len < HEAD_BYTES)
        return;
    if (g_str_has_prefix(head->str, LOG_NOTE_PREFIX)) {
        if (ends_line)
            read_runner_line(retriage);
    } else if (retriage->triage) {
        triage_feed(retriage->triage, head->str, was_held ? head->len : 0);
        triage_feed(retriage->triage, data + held, length - held);
    }
    if (ends_line) {
        g_string_truncate(head, 0);
        retriage->line++;
    }
}

void retriage_feed(Retriage *retriage, const char *data, gsize length)
{
    for (const char *end = data + length; data < end && retriage->step && !retriage->ended;) {
        const char *newline = memchr(data, '\n', end - data), *next = newline ? newline + 1 : end;
        take_piece(retriage, data, next - data);
        data = next;
    }
}

static gboolean is_same_event(const Failure *a, const Failure *b)
{
    return a->test && b->test ? g_str_equal(a->test, b->test) : a->line == b->line;
}

static void keep_runner_failures(const Outcome *outcome, GPtrArray *fresh)
{
    for (guint at = 0; at < outcome->failures->len; at++) {
        const Failure *old = outcome->failures->pdata[at];
        if (!is_from_runner(outcome, old))
            continue;
        for (guint i = fresh->len; i-- > 0;)
            if (is_same_event(fresh->pdata[i], old) && !is_from_runner(outcome, fresh->pdata[i]))
                g_ptr_array_remove_index(fresh, i);
        g_autoptr(json_t) json = failure_to_json(old);
        g_ptr_array_insert(fresh, (int)MIN(at, fresh->len), failure_from_json(json));
    }
}

static const Failure *find_replacement(const GPtrArray *fresh, const Failure *old, gboolean first)
{
    if (first && !old->test)
        return fresh->pdata[0];
    EACH (const Failure, failure, fresh)
        if (g_str_equal(failure->signature, old->signature))
            return failure;
    EACH (const Failure, failure, fresh)
        if (is_same_event(failure, old))
            return failure;
    return first ? fresh->pdata[0] : NULL;
}

static void rename_signature(char **signature, const SignatureRename *renaming)
{
    if (g_strcmp0(*signature, renaming->from) == 0) {
        g_free(*signature);
        *signature = g_strdup(renaming->to);
    }
}

static void find_renamings(const Outcome *outcome, const GPtrArray *fresh, GPtrArray *renamings)
{
    EACH (const Failure, old, outcome->failures) {
        const Failure *replacement = find_replacement(fresh, old, old == outcome->failures->pdata[0]);
        if (!replacement || g_str_equal(replacement->signature, old->signature))
            continue;
        SignatureRename *renaming = g_new(SignatureRename, 1);
        *renaming = (SignatureRename){g_strdup(old->signature), g_strdup(replacement->signature)};
        g_ptr_array_add(renamings, renaming);
        EACH (ArchOutcome, arch, outcome->architectures)
            rename_signature(&arch->signature, renaming);
        EACH (TestResult, test, outcome->tests)
            rename_signature(&test->signature, renaming);
    }
}

gboolean retriage_finish(Retriage *retriage, GPtrArray *renamings)
{
    Outcome *outcome = &retriage->cell->outcome;
    if (!retriage->triage || retriage->lost)
        return FALSE;
    g_autoptr(GPtrArray) fresh =
        triage_finish(retriage->triage, !is_from_runner(outcome, outcome->failures->pdata[0]));
    EACH (Failure, failure, fresh)
        failure->step = g_strdup(retriage->step->name);
    keep_runner_failures(outcome, fresh);

    g_autoptr(json_t) before = encode_list(outcome->failures, (Encoder)failure_to_json);
    g_autoptr(json_t) after = encode_list(fresh, (Encoder)failure_to_json);
    if (fresh->len == 0 || json_equal(before, after))
        return FALSE;
    find_renamings(outcome, fresh, renamings);
    g_ptr_array_unref(outcome->failures);
    outcome->failures = g_steal_pointer(&fresh);
    return TRUE;
}
