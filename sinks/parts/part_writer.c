/* Streams pages to a part's file, which is made only once the part proves too large to travel in a commit record. */
#include "sinks/parts/column_codec.h"
#include "sinks/parts/disk_part.h"
#include "sinks/parts/page.h"

typedef struct Writer {
    PartWriter writer;
    DiskPart *part; /* Its `bytes` are those in the file so far. */
    const char *directory;
    File file;
    Buffer pending; /* What follows them. */
    PageEncoder encoder;
    ZstdPolicy *policies;
    size_t column_count, granule_count;
    Buffer footer;   /* As far as the schema. */
    Buffer granules; /* The footer's list of them. */
} Writer;

static void append_schema(Buffer *out, const Schema *schema) {
    buffer_append_varint(out, schema->count);
    VEC_EACH (field, schema) {
        buffer_append_sized(out, str_from(field->name));
        buffer_append_sized(out, str_from(field->type->name));
    }
}

static bool flush(Writer *writer, Error *err) {
    DiskPart *part = writer->part;
    if (!part->path) {
        disk_part_place_in_directory(part, writer->directory);
        TRY(file_open(part->home->pool.ops, part->path, FILE_CREATE, &writer->file, err));
    }
    TRY(file_write(&writer->file, part->part.bytes, buffer_str(&writer->pending), err));
    part->part.bytes += writer->pending.size;
    writer->pending.size = 0;
    return true;
}

/* Lists the page that ends `pending`. */
static bool end_page(Writer *writer, size_t rows, size_t bytes, uint64_t checksum, Error *err) {
    buffer_append_varint(&writer->granules, rows);
    buffer_append_varint(&writer->granules, bytes);
    buffer_append(&writer->granules, &checksum, sizeof checksum);
    return writer->pending.size < INLINE_PART_BYTES || writer->part->home->read_only || flush(writer, err);
}

static void begin_granule(Writer *writer, size_t rows) {
    ASSERT(rows > 0 && rows <= UINT32_MAX);
    buffer_append_varint(&writer->granules, rows);
    writer->granule_count++;
}

static bool append_granule(PartWriter *base, const Batch *granule, Error *err) {
    Writer *writer = (Writer *)base;
    ASSERT(granule->column_count == writer->column_count);
    begin_granule(writer, granule->rows);
    for (size_t i = 0; i < granule->column_count; i++) {
        ASSERT(granule->columns[i]->rows == granule->rows);
        for (size_t row = 0; row < granule->rows;) {
            size_t start = writer->pending.size;
            size_t rows =
                page_encode(&writer->encoder, &writer->policies[i], granule->columns[i], row, &writer->pending);
            Str page = str_slice(buffer_str(&writer->pending), start, writer->pending.size);
            TRY(end_page(writer, rows, page.size, checksum_of(page, 0), err));
            row += rows;
        }
    }
    return true;
}

static bool copy_granule(PartWriter *base, const Part *from, size_t granule, Error *err) {
    Writer *writer = (Writer *)base;
    const DiskPart *source = disk_part_of(from);
    ASSERT(from->schema.count == writer->column_count && granule < from->granule_count);
    begin_granule(writer, from->granule_starts[granule + 1] - from->granule_starts[granule]);
    AUTO(buffer) Buffer scratch = {0};
    const Page *end = disk_part_pages(source, granule + 1, 0);
    for (const Page *page = disk_part_pages(source, granule, 0); page < end; page++) {
        Str bytes;
        TRY(disk_part_read_page(source, page, &scratch, &bytes, err));
        buffer_append_str(&writer->pending, bytes);
        TRY(end_page(writer, page->rows, page->bytes, page->checksum, err));
    }
    return true;
}

static void append_footer(Writer *writer, const Schema *summary_schema, const Batch *summary) {
    Buffer *footer = &writer->footer;
    buffer_append_varint(footer, writer->granule_count);
    buffer_append_str(footer, buffer_str(&writer->granules));
    append_schema(footer, summary_schema);
    for (size_t i = 0; i < summary_schema->count; i++) {
        ASSERT(summary->columns[i]->rows == writer->granule_count);
        column_encode(summary->columns[i], footer);
    }
    PartTrailer trailer = {footer->size, checksum_of(buffer_str(footer), writer->part->part.id), STORE_FORMAT_VERSION};
    memcpy(trailer.magic, PART_MAGIC, sizeof trailer.magic);
    buffer_append_str(&writer->pending, buffer_str(footer));
    buffer_append(&writer->pending, &trailer, sizeof trailer);
}

static bool stays_in_memory(const Writer *writer) {
    const DiskPart *part = writer->part;
    if (part->home->read_only) return true;
    return !part->path && !part->part.disk && writer->pending.size < INLINE_PART_BYTES &&
           part->home->inline_bytes + writer->pending.size <= INLINE_TOTAL_BYTES;
}

static bool finish(PartWriter *base, const Schema *summary_schema, const Batch *summary, Part **out, Error *err) {
    Writer *writer = (Writer *)base;
    append_footer(writer, summary_schema, summary);
    if (stays_in_memory(writer)) {
        disk_part_place_in_memory(writer->part, buffer_str(&writer->pending));
        writer->part->part.bytes = writer->pending.size;
    } else {
        /* Synced here and not in the commit, so that a large merge never holds up a small commit. */
        TRY(flush(writer, err) && file_sync_new(&writer->file, err));
        file_release(&writer->file);
    }
    /* Loading as start-up does means that no commit can name a part that start-up would refuse. */
    TRY(disk_part_load(writer->part, err));
    *out = &TAKE(writer->part)->part;
    return true;
}

static void destroy(PartWriter *base) {
    Writer *writer = (Writer *)base;
    file_release(&writer->file);
    disk_part_release(&writer->part);
    buffer_release(&writer->pending);
    buffer_release(&writer->footer);
    buffer_release(&writer->granules);
    page_encoder_release(&writer->encoder);
    memory_free(writer->policies);
    memory_free(writer);
}

PartWriter *disk_part_writer_new(PartHome *home, uint64_t id, const char *directory, const PartOptions *options) {
    Writer *writer = NEW(Writer);
    writer->writer = (PartWriter){.append = append_granule, .copy = copy_granule, .finish = finish, .destroy = destroy};
    writer->part = disk_part_new(home, id, options->disk);
    writer->directory = directory;
    writer->column_count = options->schema->count;
    writer->policies = NEW_ZEROED_ARRAY(ZstdPolicy, writer->column_count);
    for (size_t i = 0; options->zstd_levels && i < writer->column_count; i++)
        writer->policies[i].level = options->zstd_levels[i];
    append_schema(&writer->footer, options->schema);
    return &writer->writer;
}
