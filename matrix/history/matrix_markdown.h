/* Shows a build's cells as a Markdown table, with a column for each GPU architecture. */
#pragma once

#include "matrix/model/cell.h"

/* Appends the table of these Cells. It ends after `most_rows` rows, and rows with a failure come first then.
 */
void matrix_markdown_append(GString *out, const GPtrArray *cells, guint most_rows);
