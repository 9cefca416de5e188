/* Reads a YAML document into structs, driven by tables of keys. The recipe and the configuration both use
 * it. */
#pragma once

#include "matrix/yaml/document.h"

/* Checks the node and stores its value at `target`, freeing the default that was there. */
typedef gboolean FieldReader(const YamlNode *node, gpointer target, GError **error);

/* A table of these ends with an empty row. */
typedef struct {
    const char *key;
    FieldReader *read;
    gsize offset; /* the target's offset in the object; with 0, a section's reader gets the object itself */
    /* In a row with no reader: the advice for someone who writes this key. In the last row: the advice for
     * any unknown key. */
    const char *advice;
} Field;

#define FIELD(key, read, Type, member)          \
    {                                           \
        key, read, offsetof(Type, member), NULL \
    }
#define SECTION(key, read) \
    {                      \
        key, read, 0, NULL \
    }
#define MISPLACED(key, advice) \
    {                          \
        key, NULL, 0, advice   \
    }

/* Reads a mapping's values in the table's order. A blank value counts as absent. A key that is not in the
 * table is an error, unless it starts with "x-" or ".", because such keys hold anchors. */
gboolean read_fields(const YamlNode *node, const Field *fields, gpointer object, GError **error);

/* Fails unless the node is of that kind. */
gboolean node_expect(const YamlNode *node, YamlNodeKind kind, GError **error);

FieldReader read_text;     /* char *, not empty */
FieldReader read_boolean;  /* gboolean: true, yes, on, and their opposites */
FieldReader read_size;     /* gint64 bytes, above 0: 4G, 512 MiB, 1.5GB */
FieldReader read_duration; /* gint64 seconds, above 0: 90s, 30 min, 1h30m */
FieldReader read_age;      /* likewise, but up to a century */

gboolean read_integer(const YamlNode *node, int least, int most, int *target, GError **error);
/* Stores the index of the text in `names`. Case is ignored, and - and _ are treated alike. `what` is for
 * the message: `unknown WHAT "text"`. */
gboolean read_choice(const YamlNode *node, const char *what, const char *const *names, int *target,
                     GError **error);
/* Likewise, but stores a copy of the name. */
gboolean read_name(const YamlNode *node, const char *what, const char *const *names, char **target,
                   GError **error);
/* A list, or one value for a list of one. `read_item` has a char * as its target. Drops repeats. */
gboolean read_list(const YamlNode *node, FieldReader *read_item, GStrv *target, GError **error);
