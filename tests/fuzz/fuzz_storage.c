/* What is read back from the disk. Checksums would turn nearly every input away, so they are made to fit. */
#include "engine/types/timezone.h"
#include "ingest/input_formats.h"
#include "sinks/parts/commit_log.h"
#include "sinks/parts/disk_part.h"
#include "sinks/parts/page.h"
#include "tests/fuzz/fuzz.h"

enum { PART_ROWS_MAX = 1 << 12, SPARE_MEMORY_BYTES = 256 << 10 };

/* A few bytes can stand for an array of any length, and time spent on a long one teaches nothing. */
static void leave_little_memory(void) { memory_set_limit(memory_used_bytes() + SPARE_MEMORY_BYTES); }

/* ---- Pages: a byte for the column, one for the rows, and the page ---- */

static void run_page(const Sample *from, Str input) {
    if (input.size < 3 || !input.data[1]) return;
    const Type *type = from->schema.items[(uint8_t)input.data[0] % from->schema.count].type;
    leave_little_memory();
    uint32_t count = (uint8_t)input.data[1];
    Selection some = {(uint32_t[]){0, count / 2, count - 1}, count > 2 ? 3 : 1};
    for (int is_partial = 0; is_partial < 2; is_partial++) {
        Error err;
        AUTO(column) Column *column = NULL;
        if (!page_decode(str_slice(input, 2, input.size), type, count, is_partial ? &some : NULL, &column, &err))
            return;
        ASSERT(column->rows == (is_partial ? some.count : count));
        touch_values(column);
    }
}

static void seed_pages_of(const Sample *from, Str prefix) {
    AUTO(page_encoder) PageEncoder encoder = {0};
    for (size_t i = 0; i < from->schema.count; i++) {
        for (size_t step = 1; step <= from->rows->rows; step *= MAX(from->rows->rows, 2)) {
            AUTO(batch) Batch *rows = batch_slice(from->rows, 0, step);
            AUTO(buffer) Buffer input = {0};
            buffer_append_str(&input, prefix);
            buffer_append(&input, (uint8_t[]){(uint8_t)i, (uint8_t)step}, 2);
            page_encode(&encoder, &(ZstdPolicy){.pages_to_skip = 1}, rows->columns[i], 0, &input);
            add_seed(buffer_str(&input));
        }
    }
}

static void run_pages(Str input) {
    if (input.size) run_page(sample(input.data[0] & 1), str_slice(input, 1, input.size));
}

static void seed_pages(void) {
    seed_pages_of(sample(SAMPLE_SCALARS), STR("\0"));
    seed_pages_of(sample(SAMPLE_COMPOSITES), STR("\1"));
}

static void run_states(Str input) { run_page(sample(SAMPLE_STATES), input); }
static void seed_states(void) { seed_pages_of(sample(SAMPLE_STATES), STR("")); }

const Target pages_target = {"pages", run_pages, seed_pages};
const Target states_target = {"states", run_states, seed_states};

/* ---- Parts ---- */

static PartHome home = {.pool.mutex = PTHREAD_MUTEX_INITIALIZER, .log_path = "log", .read_only = true};

static void read_all(const Part *part) {
    for (size_t i = 0; part->rows <= PART_ROWS_MAX && i < part->granule_count * part->schema.count; i++) {
        Error err;
        AUTO(column) Column *column = NULL;
        if (part->ops->read(part, i / part->schema.count, i % part->schema.count, NULL, &column, &err))
            touch_values(column);
    }
}

static void run_parts(Str input) {
    PartTrailer trailer;
    if (input.size < sizeof trailer) return;
    AUTO(disk_part) DiskPart *part = disk_part_new(&home, 1, NULL);
    disk_part_place_in_memory(part, input);
    part->part.bytes = input.size;
    size_t footer_end = input.size - sizeof trailer;
    memcpy(&trailer, input.data + footer_end, sizeof trailer);
    if (trailer.footer_bytes <= footer_end)
        trailer.footer_checksum = checksum_of(str_slice(input, footer_end - trailer.footer_bytes, footer_end), 1);
    memcpy(part->contents.data + footer_end, &trailer, sizeof trailer);
    Error err;
    leave_little_memory();
    if (disk_part_load(part, &err)) read_all(&part->part);
}

static void seed_parts(void) {
    for (SampleKind kind = SAMPLE_SCALARS; kind < SAMPLE_STATES; kind++) {
        Error err;
        const Schema *schema = &sample(kind)->schema;
        AUTO(batch) Batch *rows = batch_slice(sample(kind)->rows, 0, 2);
        AUTO(part_writer) PartWriter *writer = disk_part_writer_new(&home, 1, "", &(PartOptions){schema});
        AUTO(part) Part *part = NULL;
        MUST(writer->append(writer, rows, &err) && writer->append(writer, rows, &err));
        MUST(writer->finish(writer, schema, rows, &part, &err));
        add_seed(buffer_str(&disk_part_of(part)->contents));
    }
}

const Target parts_target = {"parts", run_parts, seed_parts};

/* ---- The commit log: the sized payload of one record, and then bytes that follow it in the file ---- */

static bool give_payload(void *context, Buffer *record) {
    Str *payload = context;
    TRY(payload->size);
    buffer_append_str(record, *payload);
    payload->size = 0;
    return true;
}

static int64_t fixed_time(void *context) { return NS_PER_SECOND; }

static bool open_engine(FileOps *files, Store **store, Engine **engine, Error *err) {
    TRY(disk_store_open(files, "/", NULL, 0, false, store, err));
    EngineHost host = {*store, .zone = timezone_utc(), .find_input_format = input_format_find, .now_ns = fixed_time};
    return engine_open(&host, engine, err);
}

static void run_log(Str input) {
    Error err;
    Reader reader = {input};
    Str payload = reader_sized(&reader);
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(commit_log) CommitLog *log = commit_log_new(files, "/");
    AUTO(file) File file = {0};
    MUST(commit_log_rewrite(log, give_payload, &payload, &err));
    MUST(file_open(files, commit_log_path(log), FILE_UPDATE, &file, &err));
    if (reader.rest.size) MUST(file_write(&file, commit_log_bytes(log), reader.rest, &err));
    AUTO(store) Store *store = NULL;
    AUTO(engine) Engine *engine = NULL;
    (void)!open_engine(files, &store, &engine, &err);
}

static bool gather_payload(void *all, Str payload, Error *err) {
    buffer_append_str(all, payload);
    return true;
}

static void seed_log(void) {
    Error err;
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *store = NULL;
    AUTO(engine) Engine *engine = NULL;
    AUTO(buffer) Buffer script = {0}, payload = {0}, input = {0};
    MUST(open_engine(files, &store, &engine, &err));
    buffer_append_text(&script, "CREATE TABLE t (k UInt8, v String) ENGINE = ReplacingMergeTree ORDER BY k;"
                                "INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (2, 'c')");
    MUST(run_script(engine, buffer_str(&script), NULL, &err));
    AUTO(commit_log) CommitLog *log = commit_log_new(files, "/");
    MUST(commit_log_recover(log, true, gather_payload, &payload, &err));
    buffer_append_sized(&input, buffer_str(&payload));
    add_seed(buffer_str(&input));
}

const Target log_target = {"log", run_log, seed_log};
