/* Defines the triage rules: a project's own, and the built-in rules in rules/. docs/signatures.md
 * describes their keys. The names of the enums and members here mirror the keys and values of the rule
 * files. */
#pragma once

#include "matrix/triage/pattern.h"
#include "matrix/triage/prefilter.h"
#include "matrix/triage/triage.h"
#include "matrix/yaml/document.h"

/* How much a line says about what went wrong, least first. */
typedef enum {
    RANK_WRAPPER, /* says only that something failed: "make: *** Error 1" */
    RANK_CLUE,    /* mentions trouble, but also appears in logs that pass */
    RANK_SUSPECT, /* an error, which a RANK_CAUSE finding would explain */
    RANK_CAUSE,
    RANK_DECISIVE, /* explains the errors before it too: a full disk */
} Rank;

typedef enum {
    ACTION_REPORT,
    ACTION_IGNORE,
    ACTION_READ_ON,  /* the line continues the last finding's message */
    ACTION_COMPLAIN, /* a bug report states that the log is of a failure */
    ACTION_START_TEST,
    ACTION_PASS_TEST,
    ACTION_FAIL_TEST,
    ACTION_END_TEST,
    ACTION_PLACE_TEST, /* the running case is probably in this source file */
    ACTION_END_UNIT,   /* a compiler has finished with one source file */
    ACTION_MOVE_ON,    /* the build recovered from the errors that no wrapper has confirmed */
    ACTION_FORGIVE,    /* a failure was allowed, so its findings are dropped */
} Action;

/* How far back ACTION_FORGIVE drops findings. */
typedef enum {
    SINCE_NEARBY,
    SINCE_COMMAND,
    SINCE_MARK,
    SINCE_START,
} Since;

/* What goes into a signature besides the kind and the subject. */
typedef enum {
    PER_FAULT, /* nothing */
    PER_FILE,
    PER_PLACE, /* the file, else the test case */
} Per;

/* Which of the compiler's later errors are only consequences of this error. */
typedef enum {
    CASCADE_NONE,
    CASCADE_DERAILS, /* the vague errors in the same file */
    CASCADE_DROWNS,  /* all later errors */
} Cascade;

/* The strings are borrowed. A string is NULL if the rule leaves its key out. */
typedef struct {
    Pattern *pattern;
    Pattern *file;      /* a pattern that the diagnostic's file must match, or NULL */
    const char *from;   /* tries only the message of an error from this kind of tool */
    const char *after;  /* tries only the line after one that `opens` this */
    const char *within; /* tries only lines in this `section` */
    gboolean indented;  /* tries only lines that are indented more than the one that `opens` */

    Action action;
    Since since;
    gboolean marks; /* sets the line from which a later SINCE_MARK rule drops findings */
    const char *opens;
    const char *section;
    gboolean program; /* the test is a program, which may hold test cases */
    gboolean once;    /* each test prints this line once, so a repeat belongs to another test of that name */
    gboolean prints;  /* the output of the test or tool comes after this line */

    Category category;
    /* The category if nothing else gives one, for this error or those under this wrapper. */
    Category suggests;
    Rank rank;
    const char *kind;
    const char *amends; /* the kind of the last finding, which this line tells more about */
    const char *lookup; /* the table of cuda_facts.yml in which to look up the subject */
    const char *hint;
    Per per;
    Cascade cascade;
    gboolean certain;  /* no later line can cancel the finding */
    gboolean vague;    /* a later line, or an earlier error, may say more */
    gboolean fleeting; /* if more output follows, the script has recovered from the error */
    gboolean by_topic; /* a category from keywords overrides the rule's category */
    gboolean previous; /* the error is on the line before the match */
    gboolean measured; /* counts only if the line's own figures break their limit */
} Rule;

struct TriageRules {
    GPtrArray *rules; /* Rule */
    Prefilter *prefilter;
    gboolean needs_every_line; /* some rule has no literal, and no `from`, `after` or `within` either */
    GStringChunk *texts;
};

/* The format of one tool's diagnostics. */
typedef struct {
    Pattern *pattern;
    const char *from; /* one or more kinds of tool */
} DiagnosticFormat;

/* Keywords that give a category to an error which no rule knows: an entry of `topics` in syntax.yml. */
typedef struct {
    Pattern *pattern;
    Category category;
} KeywordRule;

typedef struct {
    TriageRules *rules; /* the markers first, then the rules that report findings */
    guint marker_count;
    PatternSet context_free_markers; /* the markers that have no `after` or `within` */
    GPtrArray *formats;              /* DiagnosticFormat */
    GPtrArray *keyword_rules;        /* KeywordRule */
    GPtrArray *tolerances;           /* Pattern */
    Pattern *prefix, *severity, *plain_warning, *noise, *hedge, *prose, *place, *routine, *finale,
        *imprecision, *lead_in, *logged, *wants_card;
    Pattern *symptoms[SYMPTOM_COUNT];
    const YamlNode *cuda_facts;
    GPtrArray *documents;
} BuiltinRules;

/* The built-in rules, read once for the life of the program. */
const BuiltinRules *builtin_rules_get(void);
/* One entry of a rule file. `terms` is that mapping of syntax.yml. The rule borrows texts from the node. */
Rule *builtin_rule_read(const YamlNode *node, const YamlNode *terms);

/* Whether the rule only adds to an earlier finding. Such a rule has `amends`, and leaves `rank` at its
 * default. */
gboolean rule_only_amends(const Rule *rule);
/* Adds the rule, and takes ownership of it. */
void triage_rules_take(TriageRules *rules, Rule *rule);
/* NULL if the mapping lacks the key. */
const char *rule_text(const YamlNode *mapping, const char *key);
