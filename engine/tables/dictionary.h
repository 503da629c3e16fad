/* Dictionaries: a table or a file, held in memory by key for dictGet. One is loaded when first used, and again when its
 * LIFETIME has passed; a reload that fails leaves the old contents in use. */
#pragma once

#include "engine/catalog/catalog.h"

struct Dictionary {
    const Object *object;
    Schema columns;          /* As declared. */
    IndexList keys;          /* Columns. */
    const Type **key_types;  /* As keys are looked up: UInt64 for a simple key. */
    const Column **defaults; /* For each column, one row. */
    bool has_complex_key;
    const AstQuery *query;     /* The source, or else... */
    const char *path, *format; /* ...a file. */
};

MUST_USE bool dictionary_plan(const Object *object, const Dictionary **out, Error *err);

/* One load. Frozen. */
typedef struct DictionaryContents {
    RefCount refs;
    struct KeyTable *keys;
    Batch *rows; /* Flat. Row i has key i, and one more row holds the defaults. */
} DictionaryContents;
void dictionary_contents_release(DictionaryContents **contents);

typedef struct Dictionaries Dictionaries; /* The engine's loaded ones, with their own lock. */
Dictionaries *dictionaries_new(void);
void dictionaries_release(Dictionaries **dictionaries);

MUST_USE bool dictionary_contents(const Dictionary *dictionary, const Exec *exec, DictionaryContents **out, Error *err);
MUST_USE bool dictionary_reload(const Dictionary *dictionary, const Exec *exec, Error *err);
/* Reloads one whose lifetime has passed, and says whether it did. Forgets those that were dropped. */
bool dictionaries_reload_due(const Exec *exec);

typedef struct DictionaryStatus {
    bool loaded;
    uint64_t rows, bytes;
    int64_t loaded_ns;
    Error error; /* Of the last load; ERR_NONE if it succeeded. */
} DictionaryStatus;
DictionaryStatus dictionary_status(const Dictionary *dictionary, Engine *engine);
