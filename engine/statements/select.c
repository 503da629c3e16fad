/* SELECT, and sending a result to the client. */
#include "engine/engine_state.h"
#include "engine/statements/run.h"

#include <inttypes.h>

/* Nothing is sent before this much has gathered, so that an early failure is still answered as one. */
enum { FLUSH_BYTES = 64 << 10 };

typedef struct Output {
    Run *run;
    const OutputFormat *format;
    Encoder *encoder;
    Buffer bytes;
    const Settings *settings;
    bool has_begun, is_full;
} Output;

static void output_release(Output *output) {
    encoder_release(&output->encoder);
    buffer_release(&output->bytes);
}

static bool output_open(Output *output, const Schema *schema, const Settings *settings, Error *err) {
    const Run *run = output->run;
    const char *format = run->statement->format ? run->statement->format : run->request->default_format;
    output->format = run->request->format;
    if (!output->format)
        TRY(run->engine->host.find_output_format(format ? format : "TabSeparated", &output->format, err));
    output->settings = settings;
    output->encoder = output->format->open(output->format, schema, settings);
    output->encoder->begin(output->encoder, &output->bytes);
    return true;
}

static bool output_flush(Output *output, Error *err) {
    const Request *request = output->run->request;
    MEMORY_ACCOUNT(NULL); /* What the host keeps of the bytes is freed elsewhere. */
    output->run->exec.progress->result_bytes += output->bytes.size;
    if (!output->has_begun && request->begin_result)
        request->begin_result(request->context, output->format, output->settings);
    output->has_begun = true;
    if (output->bytes.size) TRY(request->write(request->context, buffer_str(&output->bytes), err));
    output->bytes.size = 0;
    return true;
}

static bool output_take(void *context, const Batch *batch, Error *err) {
    Output *output = context;
    uint64_t most = output->settings->max_result_rows, room = most ? most - output->run->result_rows : UINT64_MAX;
    AUTO(batch) Batch *kept = batch->rows > room ? batch_slice(batch, 0, room) : batch_retain(batch);
    output->run->result_rows += kept->rows;
    output->encoder->encode(output->encoder, kept, &output->bytes);
    output->is_full = kept->rows < batch->rows && output->settings->breaks_on_overflow;
    if (kept->rows < batch->rows)
        return FAIL(err, ERR_TOO_MANY_ROWS_OR_BYTES, "the result has more rows than max_result_rows, %" PRIu64, most);
    return output->bytes.size < FLUSH_BYTES || output_flush(output, err);
}

static bool output_close(Output *output, Error *err) {
    const Progress *progress = output->run->exec.progress;
    RunStatistics statistics = {(double)run_elapsed_ns(output->run) / NS_PER_SECOND, progress->read_rows,
                                progress->read_bytes};
    output->encoder->end(output->encoder, &statistics, &output->bytes);
    return output_flush(output, err);
}

bool send_rows(Run *run, const Schema *schema, const Batch *rows, Error *err) {
    AUTO(output) Output output = {run};
    TRY(output_open(&output, schema, &run->settings, err));
    if (rows->rows) TRY(output_take(&output, rows, err) || output.is_full);
    return output_close(&output, err);
}

/* SHOW ... FROM names what it lists. */
static bool check_listed(const Run *run, Error *err) {
    const AstTableName *name = &run->statement->table;
    const Catalog *catalog = run->planning.catalog;
    const Relation *relation;
    const Object *database;
    if (name->name)
        return catalog_find_relation(catalog, database_of(&run->planning, name), name->name, &relation, err);
    return !name->database || require_database(catalog, name->database, &database, err);
}

bool run_select(Run *run, Error *err) {
    TRY(check_listed(run, err));
    const Query *query;
    TRY(query_plan(&run->planning, run->statement->query, &query, err));
    AUTO(output) Output output = {run};
    TRY(output_open(&output, query_schema(query), query_settings(query), err));
    TRY(query_run(query, &run->exec, (BatchSink){output_take, &output}, err) || output.is_full);
    return output_close(&output, err);
}
