/* The Markdown and prose of a bug report, which only `explain` reads. */
#include "matrix/triage/triage_private.h"

#include <string.h>

static gboolean is_in_quote(const PastedText *pasted)
{
    return pasted->fences % 2 == 1;
}

void pasted_text_note_fence(Triage *triage, const Line *line)
{
    if (!triage->pasted || strncmp(line->text, "```", 3) != 0 ||
        strstr(line->text + strspn(line->text, "`"), "```"))
        return;
    triage->pasted->fences++;
    if (is_in_quote(triage->pasted)) {
        finding_set_open_quote(triage->finding_set);
        return;
    }
    finding_set_close_quote(triage->finding_set);
    test_tracker_end(triage->test_tracker, TRUE);
    triage->section = NULL;
}

gboolean pasted_text_reads_as_prose(Triage *triage, const ParsedLine *parsed)
{
    return triage->pasted && parsed_line_matches(parsed, triage->builtin->prose, triage->matcher);
}

gboolean pasted_text_is_after_quote(const Triage *triage)
{
    return triage->pasted && triage->pasted->fences > 0 && !is_in_quote(triage->pasted);
}

void pasted_text_finish(Triage *triage)
{
    if (triage->pasted && is_in_quote(triage->pasted))
        finding_set_close_quote(triage->finding_set);
}
