#include "engine/json/normalize.h"
#include "engine/json/scanner.h"
#include "engine/json/write.h"
#include "tests/unit/json_oracle.h"
#include "tests/unit/unit.h"

#define PICK(random, choices) ((choices)[random_below(random, COUNT_OF(choices))])

static void add_space(Random *random, Buffer *out) {
    static const char *const spaces[] = {"", "", "", " ", "\n", "\t \r\n"};
    buffer_append_text(out, PICK(random, spaces));
}

static void add_string(Random *random, Buffer *out) {
    static const char *const pieces[] = {"a",   "b",   "0123456789", "}",       "]",       ",", "\\\"",          "\\\\",
                                         "\\/", "\\n", "\\t",        "\\u00e9", "\\u4E16", "é", "\\ud83d\\ude00"};
    buffer_append_char(out, '"');
    for (size_t i = random_below(random, 8); i; i--) buffer_append_text(out, PICK(random, pieces));
    buffer_append_char(out, '"');
}

static void add_value(Random *random, Buffer *out, unsigned depth) {
    static const char *const scalars[] = {"0",      "-0",   "17",   "-3.25", "1e9",
                                          "2.5E-3", "true", "null", "false", "123456789012345678"};
    unsigned kind = (unsigned)random_below(random, depth ? 5 : 2);
    add_space(random, out);
    if (kind == 0) buffer_append_text(out, PICK(random, scalars));
    if (kind == 1) add_string(random, out);
    if (kind >= 2) {
        buffer_append_char(out, kind == 2 ? '[' : '{');
        for (size_t i = 0, count = random_below(random, 4); i < count; i++) {
            if (i) buffer_append_char(out, ',');
            add_space(random, out);
            if (kind > 2) {
                add_string(random, out);
                add_space(random, out);
                buffer_append_char(out, ':');
            }
            add_value(random, out, depth - 1);
        }
        buffer_append_char(out, kind == 2 ? ']' : '}');
    }
    add_space(random, out);
}

static void damage(Random *random, Buffer *text) {
    static const char bytes[] = "\"\\{}[],:-+.eE01tu \n\x01";
    size_t at = random_below(random, text->size);
    switch (random_below(random, 3)) {
    case 0: text->data[at] = bytes[random_below(random, sizeof bytes - 1)]; break;
    case 1: memmove(text->data + at, text->data + at + 1, --text->size - at); break;
    default: text->size = at;
    }
}

/* What follows the text must not matter, so it is made as tempting as can be. */
static void fill_padding(Random *random, Buffer *text) {
    static const char bytes[] = "\"}]1 e:";
    memset(buffer_reserve(text, 0), bytes[random_below(random, sizeof bytes - 1)], PADDING_BYTES);
}

START_TEST(the_scanner_agrees_with_yajl) {
    Random random = {_i};
    size_t verdicts[2] = {0};
    for (size_t round = 0; round < 5000; round++) {
        AUTO(buffer) Buffer document = {0}, text = {0}, theirs = {0}, ours = {0};
        add_value(&random, &document, 4);
        bool is_damaged = round % 2;
        if (is_damaged) damage(&random, &document);
        buffer_printf(&text, "{\"\":%.*s}", STR_ARG(buffer_str(&document)));
        if (round % 7 == 1) text.size = 4 + random_below(&random, text.size - 4);
        fill_padding(&random, &text);
        JsonScanner scanner = {.end = text.data + text.size};
        const char *stop = json_scan_value(&scanner, text.data);
        bool accepted = stop != NULL;
        verdicts[accepted]++;
        if (accepted != yajl_accepts(buffer_str(&text), &theirs))
            ck_abort_msg("%d for %s", accepted, buffer_text(&text));
        if (!accepted || is_damaged) continue;
        scanner_events((Str){text.data, (size_t)(stop - text.data)}, &ours);
        if (!str_equal(buffer_str(&ours), buffer_str(&theirs))) ck_abort_msg("misread %s", buffer_text(&text));
    }
    ck_assert(verdicts[false] > 1000 && verdicts[true] > 1000);
}
END_TEST

START_TEST(both_lane_masks_take_each_highest_bit) {
    Random random = {_i};
    for (size_t round = 0; round < 1000; round++) {
        uint64_t words[] = {random_next(&random), random_next(&random)};
        Lanes lanes = lanes_load(words);
        unsigned expected = 0;
        for (unsigned i = 0; i < LANE_COUNT; i++) expected |= (unsigned)(lanes[i] >> 7) << i;
        ck_assert(LANES_MASK(lanes) == expected && lanes_mask_portable((LaneFlags)lanes) == expected);
    }
}
END_TEST

static void add_nesting(Buffer *out, const char *open, const char *close, size_t depth) {
    out->size = 0;
    for (size_t i = 0; i < depth; i++) buffer_append_text(out, open);
    buffer_append_char(out, '1');
    for (size_t i = 0; i < depth; i++) buffer_append_text(out, close);
}

START_TEST(nesting_is_limited) {
    AUTO(buffer) Buffer text = {0}, normal = {0};
    JsonScanner scanner;
    Str value;
    Error err;
    add_nesting(&text, "[", "]", JSON_DEPTH_MAX);
    ck_assert(json_scan_document(&scanner, buffer_str(&text), &value));
    add_nesting(&text, "[", "]", JSON_DEPTH_MAX + 1);
    ck_assert(!json_scan_document(&scanner, buffer_str(&text), &value));
    add_nesting(&text, "{\"a\":", "}", 128);
    ASSERT_OK(json_normalize(buffer_str(&text), &normal, &err));
    ck_assert_str_eq(buffer_text(&normal), buffer_text(&text));
    normal.size = 0;
    add_nesting(&text, "{\"a.b\":", "}", 65);
    ASSERT_FAILS(json_normalize(buffer_str(&text), &normal, &err), ERR_INCORRECT_DATA);
    ck_assert_uint_eq(normal.size, 0);
}
END_TEST

START_TEST(the_normal_form_is_its_own_normal_form) {
    Random random = {_i};
    size_t normalized = 0;
    for (size_t round = 0; round < 2000; round++) {
        AUTO(buffer) Buffer text = {0}, once = {0}, twice = {0};
        Error err;
        add_value(&random, &text, 4);
        if (!json_normalize(buffer_str(&text), &once, &err)) continue;
        ASSERT_OK(json_normalize(buffer_str(&once), &twice, &err));
        ck_assert_str_eq(buffer_text(&once), buffer_text(&twice));
        normalized++;
    }
    ck_assert_uint_gt(normalized, 500);
}
END_TEST

START_TEST(any_bytes_survive_writing_and_reading) {
    Random random = {_i};
    for (size_t round = 0; round < 1000; round++) {
        AUTO(buffer) Buffer bytes = {0}, text = {0}, scratch = {0};
        for (size_t i = random_below(&random, 70); i; i--) buffer_append_char(&bytes, (char)random_next(&random));
        json_write_string(&text, buffer_str(&bytes));
        JsonScanner scanner = {.end = text.data + text.size};
        ck_assert_ptr_eq(json_scan_value(&scanner, text.data), scanner.end);
        ck_assert(str_equal(json_string(buffer_str(&text), &scratch), buffer_str(&bytes)));
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_scanner_agrees_with_yajl, 0, 8);
    tcase_add_loop_test(tests, both_lane_masks_take_each_highest_bit, 0, 1);
    tcase_add_test(tests, nesting_is_limited);
    tcase_add_loop_test(tests, the_normal_form_is_its_own_normal_form, 0, 2);
    tcase_add_loop_test(tests, any_bytes_survive_writing_and_reading, 0, 2);
}
