/* Decoders and encoders, as Kafka and files drive them. tests/sql has what a statement can show. */
#include "engine/types/parse.h"
#include "engine/types/timezone.h"
#include "ingest/input_formats.h"
#include "sinks/formats/output_formats.h"
#include "tests/unit/unit.h"

#include <glib.h>

#define PICK(random, choices) ((choices)[random_below(random, COUNT_OF(choices))])

typedef struct Fixture {
    Schema schema;
    Settings settings;
    const InputFormat *format;
    Decoder *decoder;
    Buffer refused, reasons, output; /* Each refused row is followed by a bar. */
} Fixture;

static void fixture_release(Fixture *fixture) {
    decoder_release(&fixture->decoder);
    vec_release(&fixture->schema);
    buffer_release(&fixture->refused);
    buffer_release(&fixture->reasons);
    buffer_release(&fixture->output);
}

static Fixture fixture_new(const char *format, const char *columns) {
    Fixture fixture = {.settings = settings_default(timezone_utc())};
    g_autofree char *tuple_name = g_strdup_printf("Tuple(%s)", columns);
    const Type *tuple;
    Error err;
    ASSERT_OK(type_parse(str_from(tuple_name), &tuple, &err) && input_format_find(format, &fixture.format, &err));
    for (size_t i = 0; i < tuple->child_count; i++)
        VEC_PUSH(&fixture.schema, (Field){tuple->field_names[i], tuple->children[i]});
    return fixture;
}

static bool note_refusal(void *context, Str row, const Error *why) {
    Fixture *fixture = context;
    buffer_printf(&fixture->refused, "%.*s|", STR_ARG(row));
    buffer_printf(&fixture->reasons, "%s\n", error_text(why).text);
    return true;
}

static bool open_decoder(Fixture *fixture, Str head, const bool *wanted, size_t *header_bytes, Error *err) {
    decoder_release(&fixture->decoder);
    DecodeOptions options = {&fixture->schema, wanted, &fixture->settings, head};
    return fixture->format->open(fixture->format, &options, &fixture->decoder, header_bytes, err);
}

/* Decodes a copy with exactly the promised padding, filled with what would most easily be misread. */
static void feed(Fixture *fixture, Str bytes) {
    size_t header_bytes;
    Error err;
    if (!fixture->decoder) ASSERT_OK(open_decoder(fixture, STR(""), NULL, &header_bytes, &err));
    g_autofree char *copy = g_malloc(bytes.size + PADDING_BYTES);
    memset(mempcpy(copy, bytes.data, bytes.size), "\"}1,"[bytes.size % 4], PADDING_BYTES);
    if (!fixture->decoder->decode(fixture->decoder, (Str){copy, bytes.size}, (Refusals){note_refusal, fixture}))
        ck_abort_msg("decoding stopped");
}

/* As a file is read: a few more bytes at a time, cut where whole_rows allows. */
static void feed_file(Fixture *fixture, Str file, size_t step) {
    size_t done;
    Error err;
    ASSERT_OK(open_decoder(fixture, file, NULL, &done, &err));
    for (size_t seen = done + step; seen < file.size; seen += step) {
        g_autofree char *unpadded = g_memdup2(file.data + done, seen - done);
        size_t whole = fixture->format->whole_rows(fixture->format, NULL, (Str){unpadded, seen - done});
        feed(fixture, (Str){unpadded, whole});
        done += whole;
    }
    feed(fixture, str_slice(file, done, file.size));
}

static const char *encode(Fixture *fixture, const char *name, const Batch *batch) {
    const OutputFormat *format;
    Error err;
    ASSERT_OK(output_format_find(name, &format, &err));
    AUTO(encoder) Encoder *encoder = format->open(format, &fixture->schema, &fixture->settings);
    fixture->output.size = 0;
    encoder->begin(encoder, &fixture->output);
    encoder->encode(encoder, batch, &fixture->output);
    encoder->end(encoder, &(RunStatistics){0.5, 7, 8}, &fixture->output);
    return buffer_text(&fixture->output);
}

static Batch *take(Fixture *fixture) { return fixture->decoder->take(fixture->decoder, NULL); }

static const char *take_as(Fixture *fixture, const char *format) {
    AUTO(batch) Batch *batch = take(fixture);
    return encode(fixture, format, batch);
}

#define PAIR "id UInt8, name String"

static const struct {
    const char *input, *rows, *refused, *reason;
} messages[] = {
    {"\xef\xbb\xbf{ \"name\" : \"a\" ,\r\n\"id\" : 1 }\r\n\r\n", "(1,'a')", ""},
    {"[{\"id\":1},{\"id\":2}]", "(1,''),(2,'')", ""},
    {"{\"ID\":\"x\",\"id\":1,\"NAME\":{\"b\": [1]}}", "(1,'{\"b\": [1]}')", ""},
    {"{\"\\u0069d\":3e0,\"name\":\"\\ud83d\\ude00\\ud83d\"}", "(3,'😀\ufffd')", ""},
    {"{\"id\":1}{\"name\":\"b\",\"id\":256}{\"id\":3}", "(1,''),(3,'')", "{\"name\":\"b\",\"id\":256}|", "column 'id'"},
    {"{\"id\":1,\"id\":2}", "", "{\"id\":1,\"id\":2}|", "more than one value"},
    {"{\"Id\":1,\"ID\":2}", "", "{\"Id\":1,\"ID\":2}|", "more than one value"},
    {"{}{\"other\":1}", "", "{}|{\"other\":1}|", "the columns are id, name"},
    {"{\"id\":1,\"x\":[1,]}\n{\"id\":2}", "(2,'')", "{\"id\":1,\"x\":[1,]}|", "broken JSON"},
    {"{\"id\":01}{\"id\":1,}{\"id\":1.}", "", "{\"id\":01}|{\"id\":1,}|{\"id\":1.}|", "leading zeros"},
    {"{\"id\":1,\"x\":\n{\"id\":2}\n{\"id\":3}", "(2,''),(3,'')", "{\"id\":1,\"x\":|", "broken JSON"},
    {"{\"name\":\"cut\n{\"id\":2}\n{\"id\":3", "(2,'')", "{\"name\":\"cut|{\"id\":3|", "the text ends"},
    {"{\n  \"x\": [\n    {\"id\":9} oops\n  ]\n}\n{\n  \"id\": 2\n}", "(2,'')",
     "{\n  \"x\": [\n    {\"id\":9} oops\n  ]\n}|", "broken JSON"},
    {"[7,{\"id\":1},{\"id\":x},{\"id\":2}]", "(1,''),(2,'')", "7|{\"id\":x}|", "expected a JSON object"},
    {"INFO {\"id\":1}\n{\"id\":2}", "(2,'')", "INFO {\"id\":1}|", "expected a JSON object"},
    {"\xff\xfe{", "", "\xff\xfe{|", "UTF-16"},
};

START_TEST(a_bad_row_is_refused_and_its_neighbours_go_through) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", PAIR);
    for (int round = 0; round < 2; round++) { /* The second time, the keys are guessed. */
        fixture.refused.size = 0;
        feed(&fixture, str_from(messages[_i].input));
        ck_assert_str_eq(take_as(&fixture, "Values"), messages[_i].rows);
        ck_assert_str_eq(buffer_text(&fixture.refused), messages[_i].refused);
    }
    const char *reasons = buffer_text(&fixture.reasons);
    if (messages[_i].reason) ck_assert_msg(strstr(reasons, messages[_i].reason), "%s", reasons);
}
END_TEST

START_TEST(a_schema_registry_prefix_is_skipped) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", PAIR);
    feed(&fixture, STR("\0\0\0\1{{\"id\":4}"));
    ck_assert_str_eq(take_as(&fixture, "Values"), "(4,'')");
}
END_TEST

START_TEST(gaps_are_counted_and_marked) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", PAIR ", note Nullable(String), unread Date");
    size_t header_bytes;
    Error err;
    ASSERT_OK(open_decoder(&fixture, STR(""), (bool[]){true, true, true, false}, &header_bytes, &err));
    feed(&fixture, STR("{\"id\":null,\"name\":\"a\",\"note\":null,\"unread\":\"no date\",\"extra\":1}"
                       "{\"extra\":1,\"id\":-1}{\"id\":2,\"extra\":2,\"note\":\"\",\"unread\":0}"));
    const InputTallies *tallies = &fixture.decoder->tallies;
    ck_assert(tallies->unknown_keys.count == 2 && tallies->unknown_keys.name_count == 1);
    ck_assert(tallies->missing_keys.count == 1 && tallies->null_values.count == 1);
    ck_assert_str_eq(tallies->unknown_keys.names[0], "extra");
    ck_assert_str_eq(tallies->missing_keys.names[0], "name");
    ck_assert_str_eq(tallies->null_values.names[0], "id");
    AUTO(batch) Batch *absent = NULL, *batch = fixture.decoder->take(fixture.decoder, &absent);
    ck_assert(batch->rows == 2 && !batch->columns[3] && !absent->columns[2]);
    ck_assert_mem_eq(absent->columns[0]->data, "\1\0", 2);
    ck_assert_mem_eq(absent->columns[1]->data, "\0\1", 2);
}
END_TEST

START_TEST(dictionaries_are_shared_frozen_and_given_up) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", "kind LowCardinality(String), name String");
    AUTO(batch) Batch *first = NULL, *same = NULL, *grown = NULL, *large = NULL;
    feed(&fixture, STR("{\"kind\":\"a\",\"name\":\"a\"}"));
    first = take(&fixture);
    feed(&fixture, STR("{\"kind\":\"a\",\"name\":\"a\"}"));
    same = take(&fixture);
    feed(&fixture, STR("{\"kind\":\"b\",\"name\":\"a\"}"));
    grown = take(&fixture);
    ck_assert(first->columns[0]->form == FORM_DICTIONARY && first->columns[1]->form == FORM_DICTIONARY);
    ck_assert_ptr_eq(first->columns[0]->values, same->columns[0]->values);
    ck_assert(first->columns[0]->values->rows == 1 && grown->columns[0]->values->rows == 2);

    AUTO(buffer) Buffer rows = {0};
    for (size_t count = 5000, next = 0; count < 100000; count *= 15) {
        rows.size = 0;
        for (size_t i = 0; i < count; i++, next++)
            buffer_printf(&rows, "{\"kind\":\"%zu\",\"name\":\"a name of some length %zu\"}\n", next, next);
        feed(&fixture, buffer_str(&rows));
        batch_release(&large);
        large = take(&fixture);
        ck_assert_int_eq(large->columns[0]->form, count == 5000 ? FORM_DICTIONARY : FORM_FLAT);
        ck_assert_int_eq(large->columns[1]->form, FORM_FLAT);
        ck_assert(!strcmp(encode(&fixture, "JSONEachRow", large), buffer_text(&rows)));
    }
}
END_TEST

START_TEST(ever_new_keys_take_bounded_memory) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", PAIR);
    AUTO(buffer) Buffer row = {0};
    size_t before = memory_used_bytes();
    for (size_t i = 0; i < 50000; i++) {
        row.size = 0;
        buffer_printf(&row, "{\"key %zu\":0,\"ID\":1,\"name\":\"a\"}", i);
        feed(&fixture, buffer_str(&row));
    }
    ck_assert(fixture.decoder->rows == 50000 && fixture.decoder->tallies.unknown_keys.count == 50000);
    ck_assert_uint_lt(memory_used_bytes() - before, 4 << 20);
}
END_TEST

static void add_scalar_text(Random *random, Buffer *out) {
    static const char *const words[] = {"true", "false", "TRUE", "-0",         "1e2",
                                        "255",  "256",   "-129", "4294967296", "16777217"};
    static const char *const dates[] = {"1969-12-31", "1970-01-01", "2024-03-10", "2024-11-03",
                                        "2023-02-29", "2106-02-07", "2149-06-07", "2300-01-01"};
    static const char *const suffixes[] = {"", "", "Z", ".5", ".123456789Z", ".1234567891", "+01:00", "-03"};
    unsigned kind = (unsigned)random_below(random, 5);
    if (kind == 0) buffer_append_text(out, PICK(random, words));
    if (kind == 1 || kind == 2) {
        buffer_append_text(out, random_below(random, 5) ? "" : "-");
        buffer_printf(out, "%llu", (unsigned long long)random_next(random) >> random_below(random, 64));
        if (kind == 2)
            buffer_printf(out, ".%llu", (unsigned long long)random_next(random) >> (40 + random_below(random, 24)));
    }
    if (kind >= 3) buffer_append_text(out, PICK(random, dates));
    if (kind == 4)
        buffer_printf(out, "%c%02u:30:00%s", random_below(random, 2) ? 'T' : ' ', (unsigned)random_below(random, 8),
                      PICK(random, suffixes));
}

static const char *const scalar_columns[] = {"v UInt8",
                                             "v Int8",
                                             "v UInt32",
                                             "v Int64",
                                             "v Nullable(UInt64)",
                                             "v Float32",
                                             "v Float64",
                                             "v Decimal(5, 2)",
                                             "v Decimal(18, 6)",
                                             "v Bool",
                                             "v Date",
                                             "v Date32",
                                             "v DateTime",
                                             "v DateTime('America/New_York')",
                                             "v DateTime64(3, 'Asia/Kolkata')",
                                             "v DateTime64(9)"};

START_TEST(fast_paths_agree_with_parse_value) {
    Random random = {_i};
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", scalar_columns[_i]);
    const Type *type = fixture.schema.items[0].type;
    AUTO(column) Column *expected = column_new(type);
    for (size_t round = 0; round < 4000; round++) {
        AUTO(buffer) Buffer text = {0}, row = {0};
        add_scalar_text(&random, &text);
        bool is_bare = round % 2 && !strpbrk(buffer_text(&text) + 1, "-RUa");
        buffer_printf(&row, is_bare && text.data[0] != 't' ? "{\"v\":%s}" : "{\"v\":\"%s\"}", buffer_text(&text));
        feed(&fixture, buffer_str(&row));
        AUTO(batch) Batch *batch = take(&fixture);
        column_truncate(expected, 0);
        bool parses = parse_value(expected, buffer_str(&text), PARSE_INPUT, timezone_utc(), NULL);
        if (batch->rows != parses || (parses && memcmp(batch->columns[0]->data, expected->data, type->width) != 0))
            ck_abort_msg("%s as %s", buffer_text(&row), type->name);
    }
}
END_TEST

#define EVERY_KIND                                                                                              \
    "n Int32, s String, z Nullable(String), t DateTime64(3), a Array(Nullable(String)), m Map(String, UInt8), " \
    "p Tuple(x Int8, y String), j JSON, e Enum8('on' = 1, 'o\\'ff' = 2)"

static void add_rows_of_every_kind(Random *random, Buffer *out) {
    static const char *const strings[] = {"\"\"",      "\"\\\\N\"",         "\"a,b;c\"", "\"\\\"\"",
                                          "\"}\\n{\"", "\" \\t\\r\\n\\n\"", "\"'\\\\\"", "\"NULL\""};
    for (size_t i = 0; i < 50; i++)
        buffer_printf(out,
                      "{\"n\":%d,\"s\":%s,\"z\":%s,\"t\":%zu,\"a\":[%s,null],\"m\":{%s:1},\"p\":{\"y\":%s},"
                      "\"j\":{\"k\":[{\"l\":%s}]},\"e\":%zu}",
                      (int)random_next(random), PICK(random, strings), i % 3 ? PICK(random, strings) : "null",
                      1700000000000 + i, PICK(random, strings), PICK(random, strings), PICK(random, strings),
                      PICK(random, strings), 1 + i % 2);
}

static const char *const two_way_formats[] = {
    "JSONEachRow", "JSONCompactEachRow",  "JSONCompactEachRowWithNamesAndTypes",
    "CSV",         "CSVWithNames",        "CSVWithNamesAndTypes",
    "TSV",         "TSVWithNamesAndTypes"};

START_TEST(what_is_written_reads_back_wherever_the_file_is_cut) {
    Random random = {_i};
    AUTO(fixture) Fixture source = fixture_new("JSONEachRow", EVERY_KIND);
    AUTO(buffer) Buffer rows = {0};
    add_rows_of_every_kind(&random, &rows);
    feed(&source, buffer_str(&rows));
    AUTO(batch) Batch *batch = take(&source);
    ck_assert_msg(batch->rows == 50, "%s", buffer_text(&source.reasons));
    g_autofree char *expected = g_strdup(encode(&source, "Values", batch));
    Str file = str_from(encode(&source, two_way_formats[_i], batch));
    for (size_t step = 1; step < 2000; step = 3 * step + 1) {
        AUTO(fixture) Fixture fixture = fixture_new(two_way_formats[_i], EVERY_KIND);
        feed_file(&fixture, file, step);
        ck_assert_str_eq(buffer_text(&fixture.reasons), "");
        ck_assert(!strcmp(take_as(&fixture, "Values"), expected));
    }
    /* Damaged, it gives whole rows and refusals, and nothing worse. */
    for (size_t round = 0; round < 200; round++) {
        AUTO(fixture) Fixture fixture = fixture_new(two_way_formats[_i], EVERY_KIND);
        g_autofree char *damaged = g_memdup2(file.data, file.size);
        for (size_t i = 0; i < 8; i++) damaged[random_below(&random, file.size)] = PICK(&random, "\"\\{}[],\n\t:");
        feed(&fixture, (Str){damaged, 1 + random_below(&random, file.size)});
        AUTO(batch) Batch *kept = take(&fixture);
        for (size_t i = 0; i < kept->column_count; i++) ck_assert_uint_eq(kept->columns[i]->rows, kept->rows);
        ck_assert_ptr_nonnull(encode(&fixture, "JSON", kept));
    }
}
END_TEST

static const struct {
    const char *format, *file;
} untidy_files[] = {
    {"JSONEachRow",
     "[\n{\n\"id\": 1,\n\"x\": [\n{\n\"id\": 9\n},\n{}\n],\n\"name\": \"a b\"\n},\n{\n\"id\": 2\n}\n]\n"},
    {"JSONEachRow", "[{\"id\":1,\"name\":\"a b\",\"x\":\"},{\\\"\"},{\"id\":2}]"},
    {"CSV", "1,a b\n2,"},
    {"CSV", "\xef\xbb\xbf\"1\" , \"a b\"\r\n\r\n,\r\n2,,\r\n"},
    {"CSV", "1;a b\r2;\r"},
    {"CSV", "NAME\tId\na b\t1\n\t2\n"},
    {"CSV", "id,name\nUInt8,String\n1,a b\n2,\\N\n"},
    {"CSV", "sep=|\r\n1|a b\r\n2|\r\n"},
    {"CSVWithNames", "Report of 2024;;\n\n ID ;other;Name\n1;5\" wide;a b\n2;\"x\ny\";\n"},
    {"TSV", "1\ta b\r\n\r\n2\t\r\n"},
    {"TSVWithNames", "People\nname\tid\na b\t1\n\t2.0\n"},
    {"JSONCompactEachRowWithNames", "[\"x\",\"name\",\"id\"]\n[[],\"a b\",1],\n[0, null, \"2\"]"},
};

START_TEST(untidy_files_read_as_clean_ones) {
    for (size_t step = 1; step < 100; step *= 3) {
        AUTO(fixture) Fixture fixture = fixture_new(untidy_files[_i].format, PAIR);
        feed_file(&fixture, str_from(untidy_files[_i].file), step);
        ck_assert_str_eq(buffer_text(&fixture.reasons), "");
        ck_assert_str_eq(take_as(&fixture, "Values"), "(1,'a b'),(2,'')");
    }
}
END_TEST

START_TEST(bad_delimited_input_names_its_cause) {
    AUTO(fixture) Fixture fixture = fixture_new("CSV", PAIR);
    feed(&fixture, STR("1\n2,a,b\n3,\"a\"b\n4,ok\nx,a\n5,\"open\n6,ok"));
    ck_assert_str_eq(take_as(&fixture, "Values"), "(4,'ok'),(6,'ok')");
    ck_assert_str_eq(buffer_text(&fixture.refused), "1|2,a,b|3,\"a\"b|x,a|5,\"open|");
    size_t header_bytes;
    Error err;
    ASSERT_FAILS(open_decoder(&fixture, STR("\xff\xfei\0d\0"), NULL, &header_bytes, &err), ERR_INCORRECT_DATA);
    ASSERT_OK(input_format_find("CSVWithNames", &fixture.format, &err));
    ASSERT_FAILS(open_decoder(&fixture, STR("1,a\n2,name\n"), NULL, &header_bytes, &err), ERR_INCORRECT_DATA);
    ASSERT_FAILS(open_decoder(&fixture, STR("id,name,id\n"), NULL, &header_bytes, &err), ERR_INCORRECT_DATA);
}
END_TEST

START_TEST(inline_data_ends_before_the_next_statement) {
    static const struct {
        const char *format, *data, *rest;
    } scripts[] = {
        {"JSONEachRow", "{\"a\":\";\\n\"}\n\n{\"a\":1}\n\n", ";\nSELECT 1"},
        {"JSONEachRow", "{\"a\":1}\n\n", "SELECT 1"},
        {"JSONEachRow", "{\"a\":", ";\nSELECT 1;"},
        {"CSV", "1,\"a;\n\nb\"\n2;c", ";\nSELECT 1"},
        {"TSV", "1\ta\n", "\nSELECT 1"},
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        AUTO(fixture) Fixture fixture = fixture_new(scripts[i].format, PAIR);
        g_autofree char *script = g_strconcat(scripts[i].data, scripts[i].rest, NULL);
        ck_assert_str_eq(script + fixture.format->inline_bytes(fixture.format, str_from(script)), scripts[i].rest);
    }
}
END_TEST

START_TEST(tables_line_up_and_cannot_drive_a_terminal) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", "n Nullable(UInt8), s String");
    feed(&fixture, STR("{\"n\":1,\"s\":\"世界\"}{\"s\":\"\\u001b[2J\\u009b\\ne\\u0301\"}"));
    AUTO(batch) Batch *batch = take(&fixture);
    ck_assert_str_eq(encode(&fixture, "PrettyCompact", batch), "   ┌────n─┬─s───────────────┐\n"
                                                               "1. │    1 │ 世界            │\n"
                                                               "2. │ ᴺᵁᴸᴸ │ \\x1B[2J\\xC2\\x9B↴│\n"
                                                               "   │      │↳e\u0301               │\n"
                                                               "   └──────┴─────────────────┘\n");
}
END_TEST

START_TEST(the_json_document_indents_nested_values) {
    AUTO(fixture) Fixture fixture = fixture_new("JSONEachRow", "a Array(Array(UInt8))");
    feed(&fixture, STR("{\"a\":[[1,2],[]]}"));
    ck_assert_ptr_nonnull(strstr(take_as(&fixture, "JSON"), "\"a\": [\n\t\t\t\t[1,2],\n\t\t\t\t[]\n\t\t\t]\n"));
}
END_TEST

START_TEST(the_json_document_is_valid_utf8) {
    AUTO(fixture) Fixture fixture = fixture_new("LineAsString", "s String");
    feed(&fixture, STR("a\xff\xfe/\xc3\r\n"));
    ck_assert_str_eq(
        take_as(&fixture, "JSON"),
        "{\n\t\"meta\":\n\t[\n\t\t{\n\t\t\t\"name\": \"s\",\n\t\t\t\"type\": \"String\"\n\t\t}\n\t],\n\n"
        "\t\"data\":\n\t[\n\t\t{\n\t\t\t\"s\": \"a\ufffd\\/\ufffd\"\n\t\t}\n\t],\n\n\t\"rows\": 1,\n\n"
        "\t\"statistics\":\n\t{\n\t\t\"elapsed\": 0.5,\n\t\t\"rows_read\": 7,\n\t\t\"bytes_read\": 8\n\t}\n}\n");
}
END_TEST

START_TEST(a_binary_string_that_is_cut_short_is_refused) {
    AUTO(fixture) Fixture fixture = fixture_new("RowBinary", "s LowCardinality(String)");
    feed(&fixture, STR("\x09short"));
    feed(&fixture, STR("\xff"));
    ck_assert(fixture.decoder->rows == 0 && fixture.refused.size > 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_binary_string_that_is_cut_short_is_refused);
    tcase_add_loop_test(tests, a_bad_row_is_refused_and_its_neighbours_go_through, 0, COUNT_OF(messages));
    tcase_add_test(tests, a_schema_registry_prefix_is_skipped);
    tcase_add_test(tests, gaps_are_counted_and_marked);
    tcase_add_test(tests, dictionaries_are_shared_frozen_and_given_up);
    tcase_add_test(tests, ever_new_keys_take_bounded_memory);
    tcase_add_loop_test(tests, fast_paths_agree_with_parse_value, 0, COUNT_OF(scalar_columns));
    tcase_add_loop_test(tests, what_is_written_reads_back_wherever_the_file_is_cut, 0, COUNT_OF(two_way_formats));
    tcase_add_loop_test(tests, untidy_files_read_as_clean_ones, 0, COUNT_OF(untidy_files));
    tcase_add_test(tests, bad_delimited_input_names_its_cause);
    tcase_add_test(tests, inline_data_ends_before_the_next_statement);
    tcase_add_test(tests, tables_line_up_and_cannot_drive_a_terminal);
    tcase_add_test(tests, the_json_document_indents_nested_values);
    tcase_add_test(tests, the_json_document_is_valid_utf8);
}
