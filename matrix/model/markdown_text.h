/* Puts untrusted text into Markdown so that it stays text on GitHub, GitLab and Gitea. It cannot mention
 * anyone, link an issue, end its span or block, or start a line with one of GitLab's /commands.
 *
 * Forges differ in how they read escapes and long runs of backticks. So nothing is escaped: a backtick
 * becomes an apostrophe, and a line end or other control character becomes a space. Long text is cut. */
#pragma once

#include <glib.h>

/* A code span. It may stand in a table, but not first on its line. */
void markdown_append_code(GString *out, const char *text);
/* A fenced block of one line, with an empty line after it. It must start a line. */
void markdown_append_block(GString *out, const char *text);
/* A sentence. Ordinary words stay as they are. Other words, and what the text has between backticks, become
 * code spans. It may stand in a table, but not first on its line. */
void markdown_append_prose(GString *out, const char *text);
/* The second half of a link: "](URL)". What could end the address early is percent-encoded. */
void markdown_append_link_end(GString *out, const char *url);
