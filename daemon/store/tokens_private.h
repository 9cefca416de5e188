/* How the store's own files read a Token. */
#pragma once

#include "daemon/store/sql.h"

#define SELECT_TOKENS                                                                  \
    "SELECT tokens.id, tokens.name, scope, project, projects.name, tokens.created_at " \
    "FROM tokens LEFT JOIN projects ON projects.id = project "

gpointer token_from_row(sqlite3_stmt *row);
/* The hash that is stored in place of a secret. The caller frees it. */
char *token_hash(const char *secret);
