#include "daemon/http/signature_json.h"

#include "runners/system/clock.h"

json_t *signature_summary_to_json(const SignatureSummary *summary)
{
    return json_pack("{sI ss ss so so sI so so so so}", "id", (json_int_t)summary->id, "signature",
                     summary->signature, "category", CATEGORY_NAMES[summary->category], "text",
                     encode_text(summary->text), "hint", encode_text(summary->hint), "builds",
                     (json_int_t)summary->builds, "projects", encode_strv(summary->projects), "first_seen",
                     encode_time(summary->first_seen), "last_seen", encode_time(summary->last_seen), "notes",
                     encode_list(summary->notes, (Encoder)note_to_json));
}

json_t *sighting_to_json(const Sighting *sighting)
{
    const Failure *failure = sighting->failure;
    return json_pack(
        "{sI ss sI so so ss ss so so so so sI sI sI sb so}", "id", (json_int_t)sighting->id, "project",
        sighting->project, "build", (json_int_t)sighting->build, "ref", encode_text(sighting->ref), "commit",
        encode_text(sighting->commit), "signature", failure->signature, "category",
        CATEGORY_NAMES[failure->category], "text", encode_text(failure->text), "hint",
        encode_text(failure->hint), "file", encode_text(failure->file), "test", encode_text(failure->test),
        "cell", (json_int_t)sighting->cell, "line", (json_int_t)failure->line, "cells",
        (json_int_t)sighting->cells, "cause", sighting->is_cause, "seen_at", encode_time(sighting->seen_at));
}

json_t *note_to_json(const Note *note)
{
    if (!note)
        return json_null();
    return json_pack("{ss so so so sb}", "project", note->project, "note", encode_text(note->text), "issue",
                     encode_text(note->issue), "muted_until", encode_time(note->muted_until), "muted",
                     note->muted_until > clock_now());
}
