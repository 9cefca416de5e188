/* Prints JSON, warnings and coloured text for the commands. */
#pragma once

#include "matrix/model/json_codec.h"

/* Colours, as the parameters of a terminal's SGR sequence. */
#define COLOUR_GOOD "32"
#define COLOUR_BAD "1;31"
#define COLOUR_WARNING "33"
#define COLOUR_FAINT "2"
#define COLOUR_STRONG "1"

/* Prints the document to standard output. */
void cli_print_json(const json_t *json);
/* Prints the `warnings` of a reply, which may be NULL, to standard error. */
void cli_print_warnings(const json_t *reply);
/* Escapes the control characters in text from a log or a repository, since they could steer a terminal. The
 * caller frees the result. */
char *cli_printable(const char *text);
/* Whether standard output is a terminal that wants colour. */
gboolean cli_wants_colour(void);
/* Prints any text to standard output, in colour where that is wanted. */
void print_coloured(const char *colour, const char *format, ...) G_GNUC_PRINTF(2, 3);
