/* JSONEachRow.
 *
 * Rows from one producer repeat their keys in one order. So each key remembers what followed its value last time, up to
 * the next value, such as `, "country": `, and two vector comparisons usually replace scanning and looking up a key. A
 * wrong guess costs one lookup in a hash table, and becomes the next guess. */
#include "engine/json/read.h"
#include "ingest/decoders.h"
#include "ingest/json_decoder.h"

/* Keys that are no column's exact name are remembered too. When there are this many, all are forgotten. */
enum { EXTRA_KEYS_MAX = 4096, EXTRA_KEY_BYTES_MAX = 256 };

typedef struct Key Key;

typedef struct Guess {
    Lanes text[2];
    uint64_t lanes; /* A bit for each byte that must match. */
    size_t bytes;
    Key *key;
} Guess;
#define NO_GUESS ((Guess){.lanes = UINT64_MAX})

typedef enum KeyRole {
    KEY_COLUMN,
    KEY_OTHER_CASE, /* Stands for a column unless the row also has the exact name. */
    KEY_GROUP,      /* `a`, where there are columns named `a.b`. */
    KEY_UNKNOWN,
} KeyRole;

struct Key {
    Guess next;
    KeyRole role;
    Slot *slot;
    Str name;
    uint64_t tallied_in; /* The last batch in which it was named as unknown. */
};

/* A value that is read once the row's exact keys are known. */
typedef struct Deferred {
    const Key *key;
    Str value;
} Deferred;

typedef struct ObjectDecoder {
    JsonDecoder json;
    Guess first;
    StringTable names;
    VEC(Key *) keys; /* By their codes in `names`. */
    Key stranger;    /* Stands for every unknown key that is not remembered. */
    VEC(Deferred) deferred;
    Arena *arena;
} ObjectDecoder;

/* Whether a column's name is `group`, a dot, and more. */
static bool is_in_group(const Slot *slot, Str group) {
    Str name = str_from(slot->field.name);
    return name.size > group.size && name.data[group.size] == '.' &&
           str_equal_ignoring_case(str_slice(name, 0, group.size), group);
}

static Key classify(const RowBuilder *builder, Str name) {
    Key key = {.next = NO_GUESS, .role = KEY_UNKNOWN};
    size_t namesakes = 0;
    for (Slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++) {
        if (is_in_group(slot, name)) key.role = KEY_GROUP;
        if (!str_equal_ignoring_case(str_from(slot->field.name), name)) continue;
        key.slot = slot;
        namesakes++;
    }
    if (namesakes == 1) key.role = KEY_OTHER_CASE;
    return key;
}

static Key *remember(ObjectDecoder *decoder, Str name, Key key) {
    key.name = (Str){arena_text(decoder->arena, name), name.size};
    string_table_add(&decoder->names, key.name);
    Key *kept = arena_copy(decoder->arena, &key, sizeof key);
    VEC_PUSH(&decoder->keys, kept);
    return kept;
}

static void learn_columns(ObjectDecoder *decoder) {
    RowBuilder *builder = &decoder->json.builder;
    decoder->first = NO_GUESS;
    decoder->stranger = (Key){.next = NO_GUESS, .role = KEY_UNKNOWN};
    decoder->names = string_table_new(type_of(TYPE_STRING));
    decoder->arena = arena_new();
    for (Slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++)
        remember(decoder, str_from(slot->field.name), (Key){.next = NO_GUESS, .role = KEY_COLUMN, .slot = slot});
}

static void forget_keys(ObjectDecoder *decoder) {
    string_table_release(&decoder->names);
    vec_release(&decoder->keys);
    arena_release(&decoder->arena);
}

static Key *meet_key(ObjectDecoder *decoder, Str name) {
    RowBuilder *builder = &decoder->json.builder;
    Key key = classify(builder, name);
    size_t extra_keys = decoder->keys.count - builder->slot_count;
    if (key.role != KEY_UNKNOWN || (extra_keys < EXTRA_KEYS_MAX && name.size <= EXTRA_KEY_BYTES_MAX))
        return remember(decoder, name, key);
    tally_add_name(&builder->base.tallies.unknown_keys, name);
    decoder->stranger.tallied_in = builder->batch;
    return &decoder->stranger;
}

/* Reads from the row's opening brace, or from the end of a value, up to the next value. *key is NULL at the row's end.
 */
static const char *find_key(ObjectDecoder *decoder, Guess *guess, const char *start, Key **key) {
    JsonScanner *scanner = &decoder->json.scanner;
    bool is_first = guess == &decoder->first;
    const char *at = json_skip_space(start + is_first, scanner->end);
    *key = NULL;
    if (at == scanner->end) return NULL;
    if (*at == '}') return at + 1;
    Str quoted;
    if ((!is_first && *at++ != ',') || !(at = json_scan_key(scanner, at, &quoted))) return NULL;
    Str name = json_string(quoted, &decoder->json.builder.scratch);
    uint32_t code = string_table_find(&decoder->names, name);
    *key = code != NO_CODE ? decoder->keys.items[code] : meet_key(decoder, name);
    size_t bytes = (size_t)(at - start);
    if (bytes <= sizeof guess->text && *key != &decoder->stranger)
        *guess = (Guess){{lanes_load(start), lanes_load(start + LANE_COUNT)}, (1ULL << bytes) - 1, bytes, *key};
    return at;
}

static const char *pass_over_value(ObjectDecoder *decoder, Key *key, const char *at) {
    RowBuilder *builder = &decoder->json.builder;
    at = json_skip_space(at, decoder->json.scanner.end);
    const char *stop = json_scan_value(&decoder->json.scanner, at);
    if (!stop) return NULL;
    if (key->role != KEY_UNKNOWN) {
        VEC_PUSH(&decoder->deferred, (Deferred){key, {at, (size_t)(stop - at)}});
        return stop;
    }
    builder->skipped++;
    if (key->tallied_in != builder->batch) tally_add_name(&builder->base.tallies.unknown_keys, key->name);
    key->tallied_in = builder->batch;
    return stop;
}

static bool refuse_repeat(RowBuilder *builder, const Slot *slot) {
    error_set(&builder->why, ERR_INCORRECT_DATA, "the row has more than one value for it");
    return row_blame(builder, slot);
}

/* Follows a dotted path through objects; a key may itself hold the rest of the path. */
static bool find_path(Str value, Str path, Buffer *scratch, Str *out) {
    while (!json_member_in_any_case(value, path, scratch, out)) {
        const char *dot = memchr(path.data, '.', path.size);
        size_t step = dot ? (size_t)(dot - path.data) : 0;
        if (!dot || !json_member_in_any_case(value, str_slice(path, 0, step), scratch, &value)) return false;
        path = str_slice(path, step + 1, path.size);
    }
    return true;
}

/* Takes one column of a Nested from an array of objects. */
static bool read_across(RowBuilder *builder, Slot *slot, Str array, Str path) {
    Column *column = slot_open(slot, builder->base.rows);
    for (JsonItems items = json_items(array); json_next(&items);) {
        Str member;
        if (json_kind(items.value) != JSON_OBJECT)
            return FAIL(&builder->why, ERR_INCORRECT_DATA, "expected an object, but found %s",
                        excerpt(items.value).text);
        if (find_path(items.value, path, &builder->scratch, &member))
            TRY(json_read_value(column->children[0], member, builder->zone, &builder->scratch, &builder->why));
        else
            column_append_defaults(column->children[0], 1);
    }
    column_end_nested(column);
    return true;
}

static bool read_group(JsonDecoder *json, Str group, Str value) {
    RowBuilder *builder = &json->builder;
    for (Slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++) {
        if (row_has(builder, slot) || !is_in_group(slot, group)) continue;
        Str path = str_from(slot->field.name + group.size + 1), member = value;
        if (json_kind(value) == JSON_ARRAY && slot->field.type->kind == TYPE_ARRAY) {
            row_claim(builder, slot);
            if (slot->kind != SLOT_UNWANTED && !read_across(builder, slot, value, path))
                return row_blame(builder, slot);
        } else if (json_kind(value) == JSON_NULL || find_path(value, path, &builder->scratch, &member)) {
            row_claim(builder, slot);
            TRY(json_put_value(json, slot, member));
        } else if (json_kind(value) != JSON_OBJECT) {
            error_set(&builder->why, ERR_INCORRECT_DATA, "expected an object, but found %s", excerpt(value).text);
            return row_blame(builder, slot);
        }
    }
    return true;
}

static bool read_deferred(ObjectDecoder *decoder) {
    RowBuilder *builder = &decoder->json.builder;
    size_t kept = 0;
    VEC_EACH (item, &decoder->deferred)
        if (item->key->role == KEY_GROUP || !row_has(builder, item->key->slot)) decoder->deferred.items[kept++] = *item;
    builder->skipped += decoder->deferred.count - kept;
    decoder->deferred.count = kept;
    VEC_EACH (item, &decoder->deferred) {
        Slot *slot = item->key->slot;
        if (item->key->role == KEY_GROUP) continue;
        if (row_has(builder, slot)) return refuse_repeat(builder, slot);
        row_claim(builder, slot);
        TRY(json_put_value(&decoder->json, slot, item->value));
    }
    VEC_EACH (item, &decoder->deferred)
        if (item->key->role == KEY_GROUP) TRY(read_group(&decoder->json, item->key->name, item->value));
    return true;
}

static bool check_any_column(RowBuilder *builder, Str row) {
    for (size_t i = 0; i < builder->slot_count; i++)
        if (row_has(builder, &builder->slots[i])) return true;
    error_set(&builder->why, ERR_INCORRECT_DATA, "no key of the row %s names a column", excerpt(row).text);
    return WITH_HINT(&builder->why, "the columns are %s", row_column_list(builder).text);
}

TEMPLATE bool guess_holds(const Guess *guess, const char *at, const char *end) {
    uint64_t equal = LANES_MASK(lanes_load(at) == guess->text[0]) |
                     LANES_MASK(lanes_load(at + LANE_COUNT) == guess->text[1]) << LANE_COUNT;
    return !(guess->lanes & ~equal) && at + guess->bytes < end;
}

TEMPLATE const char *read_object(JsonDecoder *json, const char *start, const char *end) {
    ObjectDecoder *decoder = (ObjectDecoder *)json;
    RowBuilder *builder = &json->builder;
    const size_t row = builder->base.rows;
    const char *at = start;
    decoder->deferred.count = 0;
    for (Guess *guess = &decoder->first;;) {
        Key *key = guess->key;
        if (LIKELY(guess_holds(guess, at, end))) {
            at += guess->bytes;
        } else if (*at == '}' && at < end) {
            at++;
            break;
        } else {
            Key *found;
            if (!(at = find_key(decoder, guess, at, &found))) return NULL;
            if (!(key = found)) break;
        }
        if (LIKELY(key->role == KEY_COLUMN)) {
            if (UNLIKELY(row_has(builder, key->slot)) && !refuse_repeat(builder, key->slot)) return NULL;
            row_claim(builder, key->slot);
            at = json_read_slot(json, key->slot, row, at, end);
        } else {
            at = pass_over_value(decoder, key, at);
        }
        if (UNLIKELY(!at)) return NULL;
        guess = &key->next;
    }
    if (UNLIKELY(decoder->deferred.count) && !read_deferred(decoder)) return NULL;
    return LIKELY(builder->filled) || check_any_column(builder, (Str){start, (size_t)(at - start)}) ? at : NULL;
}

KERNEL bool decode(Decoder *base, Str bytes, Refusals refusals) {
    ObjectDecoder *decoder = (ObjectDecoder *)base;
    if (UNLIKELY(decoder->keys.count >= decoder->json.builder.slot_count + EXTRA_KEYS_MAX)) {
        forget_keys(decoder);
        learn_columns(decoder);
    }
    return json_decode_rows(&decoder->json, bytes, refusals, '{', read_object);
}

static void destroy(Decoder *base) {
    ObjectDecoder *decoder = (ObjectDecoder *)base;
    row_builder_release(&decoder->json.builder);
    forget_keys(decoder);
    vec_release(&decoder->deferred);
    memory_free(decoder);
}

bool json_objects_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                       Error *err) {
    TRY(input_check_is_text(options->head, err));
    ObjectDecoder *decoder = NEW(ObjectDecoder);
    RowBuilder *builder = &decoder->json.builder;
    builder->base = (Decoder){.decode = decode, .destroy = destroy};
    row_builder_init(builder, options);
    learn_columns(decoder);
    *out = &builder->base;
    *header_bytes = 0;
    return true;
}
