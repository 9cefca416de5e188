/* Signatures, their sightings and their notes, as the API shows them. */
#pragma once

#include "daemon/store/sighting_search.h"
#include "daemon/store/signatures.h"

json_t *signature_summary_to_json(const SignatureSummary *summary);
json_t *sighting_to_json(const Sighting *sighting);
/* NULL gives null. */
json_t *note_to_json(const Note *note);
