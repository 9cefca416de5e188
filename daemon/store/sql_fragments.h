/* Pieces of SQL that the statements of several tables share. Nothing outside daemon/store/ includes this. */
#pragma once

/* Whether a cell's `axes` have every value of the JSON object in `parameter`. A single architecture
 * also matches the fat builds that include it. A value may be a range. */
#define AXES_MATCH(parameter)                                                                    \
    "NOT EXISTS (SELECT 1 FROM json_each(" parameter ") wanted WHERE NOT EXISTS (SELECT 1 FROM " \
    "json_each(axes) has WHERE has.key = wanted.key AND (has.value = wanted.value "              \
    "OR in_range(has.key, wanted.value, has.value) OR has.key = 'sm' "                           \
    "AND instr('+' || has.value || '+', '+' || wanted.value || '+')))) "

/* Whether the row of `cells` is a cell, and not the job of a publish step. The first needs the row of
 * `builds`, and the second the build's id. */
#define IS_CELL "cells.id IS NOT builds.publish_job "
#define IS_CELL_OF(id) \
    "build = " id " AND cells.id IS NOT (SELECT publish_job FROM builds WHERE builds.id = " id ") "

/* Whether the project has not been deleted, for a query over all projects that does not join them. The plus
 * keeps the condition from choosing an index. */
#define IS_KEPT(project) "+" project " IN (SELECT id FROM projects WHERE NOT deleted) "

/* A ref as builds.ref_name holds it. */
#define REF_NAME(ref) "replace(replace(" ref ", 'refs/heads/', ''), 'refs/tags/', '') "

/* Whether the row of `projects` is wanted. ?1 is the Visibility, and ?2 is a project or 0. */
#define IS_VISIBLE "(public OR ?1 IN (-1, projects.id)) AND ?2 IN (0, projects.id) "

/* The ids on one page of a table's list. Each project's rows come from an index that holds them in
 * order, so SQLite leaves a project at its first row that is too old for the page. ?1 is the Visibility, ?2
 * is a project or 0, and ?3 and ?4 are the Page. */
#define PAGE_OF(table, index, conditions)                                                                    \
    "(SELECT " table ".id FROM projects CROSS JOIN " table " INDEXED BY " index " ON project = projects.id " \
    "WHERE (public OR ?1 IN (-1, projects.id)) AND ?2 IN (0, projects.id) AND " table ".id < ?3 " conditions \
    " ORDER BY " table ".id DESC LIMIT ?4 + 1) "
