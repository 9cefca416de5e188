/* The rules: a project's own, and the built-in ones of rules/, whose keys docs/signatures.md describes. */
#pragma once

#include "matrix/triage/pattern.h"
#include "matrix/triage/prefilter.h"
#include "matrix/triage/triage.h"
#include "matrix/yaml/document.h"

/* How much a line says about what went wrong, least first. */
typedef enum {
    RANK_WRAPPER, /* that something failed: "make: *** Error 1" */
    RANK_CLUE,    /* speaks of trouble, but so do logs that pass */
    RANK_SUSPECT, /* an error, which a cause would explain */
    RANK_CAUSE,
    RANK_DECISIVE, /* explains the errors before it too: a full disk */
} Rank;

typedef enum {
    ACTION_REPORT,
    ACTION_IGNORE,
    ACTION_READ_ON,  /* the last finding's message goes on */
    ACTION_COMPLAIN, /* somebody says that the log is of a failure */
    ACTION_START_TEST,
    ACTION_PASS_TEST,
    ACTION_FAIL_TEST,
    ACTION_END_TEST,
    ACTION_PLACE_TEST, /* the running case is probably in this source file */
    ACTION_END_UNIT,   /* a compiler has finished with one source file */
    ACTION_MOVE_ON,    /* the build got past the errors that no wrapper has taken up */
    ACTION_FORGIVE,    /* a failure was allowed */
} Action;

/* How far back forgiveness reaches. */
typedef enum {
    SINCE_NEARBY,
    SINCE_COMMAND,
    SINCE_MARK,
    SINCE_START,
} Since;

/* What joins the kind and the subject in a signature. */
typedef enum {
    PER_FAULT, /* nothing */
    PER_FILE,
    PER_PLACE, /* the file, else the test case */
} Per;

/* Which of the compiler's later errors only follow from this one. */
typedef enum {
    CASCADE_NONE,
    CASCADE_DERAILS, /* the vague ones in the same file */
    CASCADE_DROWNS,  /* all */
} Cascade;

/* The texts belong to the rule's file, and are NULL where it leaves them out. */
typedef struct {
    Pattern *pattern;
    Pattern *file;      /* that the diagnostic's file must match, or NULL */
    const char *from;   /* tries only the message of an error from this kind of tool */
    const char *after;  /* tries only the line after one that `opens` this */
    const char *within; /* tries only lines in this `section` */
    gboolean indented;  /* tries only lines that are indented more than the one that `opens` */

    Action action;
    Since since;
    gboolean marks; /* the start of what a later rule may forgive */
    const char *opens;
    const char *section;
    gboolean program; /* the test is a program, which may hold test cases */
    gboolean once;    /* each test has one such line, so a second of that name is another test's */
    gboolean prints;  /* the output of the test or tool follows its verdict */

    Category category;
    Category suggests; /* if nothing else gives one: for this error, or for those under this wrapper */
    Rank rank;
    const char *kind;
    const char *amends; /* the kind of the last finding, which this line tells more about */
    const char *lookup; /* the table of knowledge.yml that may know the subject */
    const char *hint;
    Per per;
    Cascade cascade;
    gboolean certain;  /* nothing that follows can excuse it */
    gboolean vague;    /* a later line, or an earlier error, may say more */
    gboolean fleeting; /* a script that goes on after it has got past it */
    gboolean by_topic; /* the topic of its words outranks its category */
    gboolean previous; /* it is the line before that is to blame */
    gboolean measured; /* counts only if the line's own figures break their limit */
} Rule;

struct TriageRules {
    GPtrArray *rules; /* Rule */
    Prefilter *prefilter;
    gboolean needs_every_line; /* some rule has no literal, and nothing else holds it back */
    GStringChunk *texts;
};

/* The shape of one tool's diagnostics. */
typedef struct {
    Pattern *pattern;
    const char *from; /* one or more kinds of tool */
} DiagnosticFormat;

/* Words that give a category to an error which no rule knows. */
typedef struct {
    Pattern *pattern;
    Category category;
} KeywordRule;

typedef struct {
    TriageRules *rules; /* the landmarks, then those that report */
    guint marker_count;
    PatternSet context_free_markers; /* those that need no context */
    GPtrArray *formats;              /* Form */
    GPtrArray *keyword_rules;        /* Topic */
    GPtrArray *tolerances;           /* Pattern */
    Pattern *prefix, *severity, *plain_warning, *noise, *hedge, *prose, *place, *routine, *finale,
        *imprecision, *lead_in, *logged, *wants_card;
    const YamlNode *cuda_facts;
    GPtrArray *documents;
} BuiltinRules;

/* The built-in rules, read once for the life of the program. */
const BuiltinRules *builtin_rules_get(void);

/* A rule that amends, and has no rank of its own to stand alone with. */
gboolean rule_only_amends(const Rule *rule);
/* Takes the rule. */
void triage_rules_take(TriageRules *rules, Rule *rule);
/* NULL if the mapping lacks the key. */
const char *rule_text(const YamlNode *mapping, const char *key);
