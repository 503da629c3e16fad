/* Loading dictionaries, and keeping the loaded ones. No lock is held during a load. */
#include "engine/tables/dictionary.h"

#include "engine/base/hash.h"
#include "engine/columns/key_table.h"
#include "engine/engine_state.h"
#include "engine/functions/cast.h"
#include "engine/query/query.h"

enum { RETRY_SECONDS = 10, NESTED_LOADS_MAX = 16, READ_BYTES = 1 << 20 };

typedef struct Loaded {
    uint64_t id, definition_hash;
    DictionaryContents *contents; /* NULL until a load succeeds. */
    int64_t tried_ns;
    DictionaryStatus status;
} Loaded;

struct Dictionaries {
    Mutex mutex;
    VEC(Loaded) loaded;
};

void dictionary_contents_release(DictionaryContents **contents) {
    DictionaryContents *dying = TAKE(*contents);
    if (!dying || !ref_drop(&dying->refs)) return;
    key_table_release(&dying->keys);
    batch_release(&dying->rows);
    memory_free(dying);
}

Dictionaries *dictionaries_new(void) {
    Dictionaries *dictionaries = NEW(Dictionaries);
    dictionaries->mutex = MUTEX_INIT;
    return dictionaries;
}

void dictionaries_release(Dictionaries **dictionaries) {
    Dictionaries *dying = TAKE(*dictionaries);
    if (!dying) return;
    VEC_EACH (loaded, &dying->loaded) dictionary_contents_release(&loaded->contents);
    vec_release(&dying->loaded);
    memory_free(dying);
}

typedef struct Load {
    const Dictionary *dictionary;
    DictionaryContents *contents;
} Load;

/* Of rows with the same key, the first stands. */
static bool add_rows(void *context, const Batch *given, Error *err) {
    const Dictionary *dictionary = ((Load *)context)->dictionary;
    DictionaryContents *contents = ((Load *)context)->contents;
    const TimeZone *zone = dictionary->object->planning.settings->zone;
    AUTO(batch) Batch *rows = batch_new(dictionary->columns.count, given->rows);
    AUTO(batch) Batch *keys = batch_new(dictionary->keys.count, given->rows);
    for (size_t i = 0; i < rows->column_count; i++)
        TRY(cast_column(given->columns[i], dictionary->columns.items[i].type, CAST_STORE, zone, &rows->columns[i],
                        err));
    for (size_t i = 0; i < keys->column_count; i++)
        TRY(cast_column(rows->columns[dictionary->keys.items[i]], dictionary->key_types[i], CAST_PLAIN, zone,
                        &keys->columns[i], err));
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, rows->rows);
    TRY(key_table_insert(contents->keys, keys->columns, rows->rows, ids, err));
    size_t new_count = 0;
    for (size_t row = 0; row < rows->rows; row++)
        if (ids[row] == contents->rows->rows + new_count) ids[new_count++] = (uint32_t)row;
    for (size_t i = 0; i < rows->column_count; i++)
        column_append_rows(contents->rows->columns[i], rows->columns[i], ids, new_count);
    contents->rows->rows += new_count;
    return memory_admit(0, 0, err);
}

static bool load_query(Load *load, const Exec *outer, Error *err) {
    const Dictionary *dictionary = load->dictionary;
    AUTO(arena) Arena *arena = arena_new();
    Planning planning = dictionary->object->planning;
    planning.arena = arena;
    planning.catalog = outer->snapshot->catalog;
    const Query *query;
    TRY(query_plan(&planning, dictionary->query, &query, err));
    if (query_schema(query)->count != dictionary->columns.count)
        return FAIL(err, ERR_NUMBER_OF_COLUMNS_DOESNT_MATCH, "its source gives %zu columns, not %zu",
                    query_schema(query)->count, dictionary->columns.count);
    Exec exec = *outer;
    exec.workers = NULL;
    exec.run = NULL;
    return query_run(query, &exec, (BatchSink){add_rows, load}, err);
}

static bool read_file(const EngineHost *host, const char *path, Buffer *bytes, Error *err) {
    if (!host->open_file) return FAIL(err, ERR_PATH_ACCESS_DENIED, "files cannot be read here");
    AUTO(byte_source) ByteSource *file = NULL;
    TRY(host->open_file(host->context, path, &file, err));
    for (size_t got = 1; got; bytes->size += got)
        TRY(memory_admit(1, bytes->size, err) &&
            file->read(file, buffer_reserve(bytes, READ_BYTES), READ_BYTES, &got, err));
    return true;
}

static bool stop_at_refusal(void *err, Str row, const Error *why) {
    *(Error *)err = *why;
    return false;
}

static bool load_file(Load *load, const Exec *exec, Error *err) {
    const Dictionary *dictionary = load->dictionary;
    const InputFormat *format;
    AUTO(buffer) Buffer bytes = {0};
    TRY(exec->engine->host.find_input_format(dictionary->format, &format, err));
    TRY(read_file(&exec->engine->host, dictionary->path, &bytes, err));
    Str text = buffer_str(&bytes);
    DecodeOptions options = {
        .schema = &dictionary->columns, .settings = dictionary->object->planning.settings, .head = text};
    AUTO(decoder) Decoder *decoder = NULL;
    size_t header_bytes;
    TRY(format->open(format, &options, &decoder, &header_bytes, err));
    TRY(decoder->decode(decoder, str_slice(text, header_bytes, text.size), (Refusals){stop_at_refusal, err}));
    AUTO(batch) Batch *rows = decoder->take(decoder, NULL);
    return add_rows(load, rows, err);
}

static bool load_contents(const Dictionary *dictionary, const Exec *exec, DictionaryContents **out, Error *err) {
    static _Thread_local unsigned depth; /* A source may call dictGet. */
    if (depth == NESTED_LOADS_MAX)
        return FAIL(err, ERR_INFINITE_LOOP, "dictionaries are loaded from one another in a loop");
    AUTO(dictionary_contents) DictionaryContents *contents = NEW(DictionaryContents);
    *contents = (DictionaryContents){1, key_table_new(dictionary->key_types, dictionary->keys.count),
                                     batch_new_empty(&dictionary->columns)};
    Load load = {dictionary, contents};
    depth++;
    bool is_loaded = dictionary->query ? load_query(&load, exec, err) : load_file(&load, exec, err);
    depth--;
    TRY(is_loaded);
    for (size_t i = 0; i < dictionary->columns.count; i++)
        column_append_row(contents->rows->columns[i], dictionary->defaults[i], 0);
    contents->rows->rows++;
    *out = TAKE(contents);
    return true;
}

/* Contents that were loaded under another definition are forgotten. */
static Loaded *entry_of(Dictionaries *dictionaries, const Dictionary *dictionary) {
    const Definition *definition = &dictionary->object->definition;
    Loaded fresh = {definition->id, hash_bytes(str_from(definition->text))};
    VEC_EACH (loaded, &dictionaries->loaded) {
        if (loaded->id != fresh.id) continue;
        if (loaded->definition_hash == fresh.definition_hash) return loaded;
        dictionary_contents_release(&loaded->contents);
        *loaded = fresh;
        return loaded;
    }
    VEC_PUSH(&dictionaries->loaded, fresh);
    return &dictionaries->loaded.items[dictionaries->loaded.count - 1];
}

bool dictionary_reload(const Dictionary *dictionary, const Exec *exec, Error *err) {
    AUTO(dictionary_contents) DictionaryContents *contents = NULL;
    bool is_loaded = load_contents(dictionary, exec, &contents, err);
    LOCK(&exec->engine->dictionaries->mutex);
    Loaded *loaded = entry_of(exec->engine->dictionaries, dictionary);
    loaded->tried_ns = exec->now_ns;
    if (!is_loaded) {
        loaded->status.error = *err;
        /* Under this code, no row is blamed for it. */
        if (error_is_environmental(err)) return false;
        return FAIL(err, ERR_DICTIONARIES_WAS_NOT_LOADED, "the dictionary %s cannot be loaded: %.340s",
                    excerpt(str_from(dictionary->object->name)).text, error_text(err).text);
    }
    loaded->status = (DictionaryStatus){true, contents->rows->rows - 1, batch_bytes(contents->rows), exec->now_ns};
    DictionaryContents *outdated = loaded->contents;
    loaded->contents = contents;
    contents = outdated;
    return true;
}

static DictionaryContents *retain_loaded(Dictionaries *dictionaries, const Dictionary *dictionary) {
    LOCK(&dictionaries->mutex);
    DictionaryContents *contents = entry_of(dictionaries, dictionary)->contents;
    if (contents) ref_retain(&contents->refs);
    return contents;
}

bool dictionary_contents(const Dictionary *dictionary, const Exec *exec, DictionaryContents **out, Error *err) {
    while (!(*out = retain_loaded(exec->engine->dictionaries, dictionary)))
        TRY(dictionary_reload(dictionary, exec, err));
    return true;
}

DictionaryStatus dictionary_status(const Dictionary *dictionary, Engine *engine) {
    LOCK(&engine->dictionaries->mutex);
    return entry_of(engine->dictionaries, dictionary)->status;
}

static const Dictionary *find_due(const Exec *exec) {
    Dictionaries *dictionaries = exec->engine->dictionaries;
    const Dictionary *due = NULL;
    size_t kept = 0;
    LOCK(&dictionaries->mutex);
    VEC_EACH (loaded, &dictionaries->loaded) {
        const Object *object = catalog_by_id(exec->snapshot->catalog, loaded->id);
        if (!object || !object->dictionary) {
            dictionary_contents_release(&loaded->contents);
            continue;
        }
        uint64_t lifetime = MAX(object->create->lifetime_min_seconds, object->create->lifetime_max_seconds);
        uint64_t wait = loaded->status.error.code ? MIN(lifetime, RETRY_SECONDS) : lifetime;
        if (loaded->contents && lifetime &&
            (exec->now_ns - loaded->tried_ns) / NS_PER_SECOND >= (int64_t)MIN(wait, INT64_MAX))
            due = object->dictionary;
        dictionaries->loaded.items[kept++] = *loaded;
    }
    dictionaries->loaded.count = kept;
    return due;
}

bool dictionaries_reload_due(const Exec *exec) {
    const Dictionary *due = find_due(exec);
    Error kept_in_status;
    return due && dictionary_reload(due, exec, &kept_in_status);
}
