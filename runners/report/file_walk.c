#include "runners/report/file_walk.h"

#include <fts.h>

void file_walk(const char *folder, FileVisitor *visit, gpointer context)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && g_str_equal(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_NSOK)
            visit(entry->fts_path, entry->fts_name, context);
    }
    fts_close(walk);
}
