#include "engine/segments/properties.h"

#include "engine/json/scanner.h"
#include "engine/segments/names.h"

enum { GUESSES_MAX = 64, GUESS_BYTES = 32 };

/* The key that the last object had in this place, with its quotes and colon. */
typedef struct Guess {
    char text[GUESS_BYTES];
    uint32_t size, key;
} Guess;

/* A way to a path: a key of the top object, and what is left to find inside its value. */
typedef struct Route {
    uint32_t key;
    Str rest; /* With no data if the key is the whole path. */
} Route;

typedef struct Wanted {
    Route whole;
    VEC(Route) through_dots; /* Longest key first. */
    Reading reading;
    Buffer scratch;
} Wanted;

struct Properties {
    Arena *arena;
    const TimeZone *zone;
    Names keys, wanted_names;
    VEC(Str) found; /* For each key. */
    VEC(Wanted) wanted;
    VEC(Value) values;
    VEC(Guess) guesses;
    Buffer scratch;
};

static void release_properties(void *object) {
    Properties *properties = object;
    names_release(&properties->keys);
    names_release(&properties->wanted_names);
    VEC_EACH (wanted, &properties->wanted) buffer_release(&wanted->scratch);
    buffer_release(&properties->scratch);
}

Properties *properties_new(Arena *arena, const TimeZone *zone) {
    Properties *properties = ARENA_NEW(arena, Properties);
    *properties = (Properties){arena, zone};
    arena_defer(arena, release_properties, properties);
    return properties;
}

static uint32_t want_key(Properties *properties, Str name) {
    uint32_t key = names_add(&properties->keys, name);
    if (key == properties->found.count) ARENA_PUSH(properties->arena, &properties->found, (Str){0});
    return key;
}

uint32_t properties_want(Properties *properties, Str path, Reading reading) {
    enum { DOTS_MAX = 64 };
    Buffer *name = &properties->scratch;
    name->size = 0;
    buffer_append_char(name, (char)reading);
    buffer_append_str(name, path);
    uint32_t number = names_add(&properties->wanted_names, buffer_str(name));
    if (number < properties->wanted.count) return number;
    Wanted wanted = {{want_key(properties, path)}, .reading = reading};
    for (size_t dot = path.size; dot-- && wanted.through_dots.count < DOTS_MAX;)
        if (path.data[dot] == '.')
            ARENA_PUSH(properties->arena, &wanted.through_dots,
                       (Route){want_key(properties, str_slice(path, 0, dot)), str_slice(path, dot + 1, path.size)});
    ARENA_PUSH(properties->arena, &properties->wanted, wanted);
    ARENA_PUSH(properties->arena, &properties->values, (Value){0});
    return number;
}

static inline bool guess_holds(const Guess *guess, const char *at, const char *end) {
    unsigned same = LANES_MASK(lanes_load(at) == lanes_load(guess->text)) |
                    LANES_MASK(lanes_load(at + LANE_COUNT) == lanes_load(guess->text + LANE_COUNT)) << LANE_COUNT;
    return (uint32_t)__builtin_ctzll(~(uint64_t)same) >= guess->size && at + guess->size < end;
}

/* Returns the position of the value. */
static const char *learn_key(Properties *properties, JsonScanner *scanner, const char *at, size_t place,
                             uint32_t *key) {
    Str name;
    const char *value = json_scan_key(scanner, at, &name);
    if (!value) return NULL;
    *key = names_find(&properties->keys, json_string(name, &properties->scratch));
    if (value - at > GUESS_BYTES || place >= GUESSES_MAX) return value;
    Guess guess = {.size = (uint32_t)(value - at), .key = *key};
    memcpy(guess.text, at, guess.size);
    while (properties->guesses.count <= place) ARENA_PUSH(properties->arena, &properties->guesses, guess);
    properties->guesses.items[place] = guess;
    return value;
}

static bool find_keys(Properties *properties, Str text) {
    JsonScanner scanner = {.end = text.data + text.size};
    const char *end = scanner.end, *at = json_skip_space(text.data, end);
    TRY(at < end && *at++ == '{');
    for (size_t place = 0;; place++) {
        uint32_t key;
        const Guess *guess = place < properties->guesses.count ? &properties->guesses.items[place] : NULL;
        if (LIKELY(guess && guess_holds(guess, at, end))) {
            key = guess->key;
            at = json_skip_space(at + guess->size, end);
        } else {
            TRY((at = learn_key(properties, &scanner, at, place, &key)) && at < end);
        }
        const char *value = at;
        TRY(at = *at == '"' && at < end ? json_scan_string(&scanner, at) : json_scan_value(&scanner, at));
        if (key != NO_NAME && !properties->found.items[key].size)
            properties->found.items[key] = (Str){value, (size_t)(at - value)};
        at = json_skip_space(at, end);
        TRY(at < end);
        if (*at != ',') return *at == '}' && json_skip_space(at + 1, end) == end;
        at++;
    }
}

/* The longest key that leads to a value wins, and of equal keys the first. */
static Str find_nested(Str object, Str path, Buffer *scratch) {
    Str best = {0};
    size_t best_key_size = 0;
    if (!object.size || json_kind(object) != JSON_OBJECT) return best;
    for (JsonItems items = json_items(object); json_next(&items);) {
        Str key = json_string(items.key, scratch);
        if (!str_starts_with(path, key)) continue;
        if (key.size == path.size) return items.value;
        if (path.data[key.size] != '.' || (best.size && key.size <= best_key_size)) continue;
        Str inner = find_nested(items.value, str_slice(path, key.size + 1, path.size), scratch);
        if (!inner.size) continue;
        best = inner;
        best_key_size = key.size;
    }
    return best;
}

const Value *properties_read(Properties *properties, Str padded_text) {
    if (!properties->wanted.count) return NULL;
    Str *found = properties->found.items;
    memset(found, 0, properties->found.count * sizeof *found);
    if (!find_keys(properties, padded_text)) memset(found, 0, properties->found.count * sizeof *found);
    Value *value = properties->values.items;
    VEC_EACH (wanted, &properties->wanted) {
        Str json = found[wanted->whole.key];
        for (size_t i = 0; !json.size && i < wanted->through_dots.count; i++) {
            const Route *route = &wanted->through_dots.items[i];
            json = find_nested(found[route->key], route->rest, &properties->scratch);
        }
        value_read(json, wanted->reading, properties->zone, &wanted->scratch, value++);
    }
    return properties->values.items;
}
