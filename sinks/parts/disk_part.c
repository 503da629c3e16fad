#include "sinks/parts/disk_part.h"

#include "sinks/parts/column_codec.h"
#include "sinks/parts/page.h"

#include <inttypes.h>

/* Says which file an error came from, unless it was about the file as a whole and names it already. */
static bool blame(const DiskPart *part, Error *err) {
    if (err->code == ERR_CHECKSUM_DOESNT_MATCH || err->code == ERR_CORRUPTED_DATA)
        error_set_hint(err, "the file is damaged: restore the data directory from a backup, or drop the partition");
    if (part->path) return WITH_CONTEXT(err, "%s", part->path);
    return WITH_CONTEXT(err, "part %" PRIu64 " in %s", part->part.id, part->home->log_path);
}

static bool read_bytes(const DiskPart *part, uint64_t position, size_t bytes, Buffer *scratch, Str *out, Error *err) {
    if (!part->path) {
        *out = str_slice(buffer_str(&part->contents), position, position + bytes);
        return true;
    }
    TRY(file_pool_read(&part->home->pool, (PooledFile *)&part->file, part->path, position, bytes, scratch, err));
    *out = buffer_str(scratch);
    return true;
}

/* ---- Reading columns ---- */

bool disk_part_read_page(const DiskPart *part, const Page *page, Buffer *scratch, Str *out, Error *err) {
    TRY(read_bytes(part, page->position, page->bytes, scratch, out, err));
    /* The log's own checksum covered a part that is in memory. */
    if (!part->path || checksum_of(*out, 0) == page->checksum) return true;
    error_set(err, ERR_CHECKSUM_DOESNT_MATCH, "the page at byte %" PRIu64 " does not match its checksum",
              page->position);
    return blame(part, err);
}

static bool decode_page(const DiskPart *part, const Page *page, const Type *type, const Selection *rows, Column **out,
                        Error *err) {
    AUTO(buffer) Buffer scratch = {0};
    Str bytes;
    TRY(disk_part_read_page(part, page, &scratch, &bytes, err));
    if (rows && rows->count == page->rows) rows = NULL;
    return page_decode(bytes, type, page->rows, rows, out, err) || blame(part, err);
}

/* Skips the pages that hold none of the rows. */
static bool decode_pages(const DiskPart *part, const Page *page, const Page *end, const Type *type,
                         const Selection *rows, Column **out, Error *err) {
    AUTO(column) Column *all = column_new(type);
    AUTO(selection) Selection within = {rows ? NEW_ARRAY(uint32_t, rows->count) : NULL, 0};
    for (size_t next = 0; page < end; page++) {
        for (within.count = 0; rows && next < rows->count && rows->rows[next] - page->first_row < page->rows; next++)
            within.rows[within.count++] = rows->rows[next] - page->first_row;
        if (rows && within.count == 0) continue;
        AUTO(column) Column *piece = NULL;
        TRY(memory_admit(page->bytes, 1, err));
        TRY(decode_page(part, page, type, rows ? &within : NULL, &piece, err));
        column_append_range(all, piece, 0, piece->rows);
    }
    *out = TAKE(all);
    return true;
}

static bool read_column(const Part *base, size_t granule, size_t column, const Selection *rows, Column **out,
                        Error *err) {
    ASSERT(granule < base->granule_count && column < base->schema.count);
    const DiskPart *part = disk_part_of(base);
    const Type *type = base->schema.items[column].type;
    const Page *first = disk_part_pages(part, granule, column), *end = disk_part_pages(part, granule, column + 1);
    if (first + 1 == end) return decode_page(part, first, type, rows, out, err);
    return decode_pages(part, first, end, type, rows, out, err);
}

/* ---- Reading the footer ---- */

static bool malformed_footer(Error *err) { return FAIL(err, ERR_CORRUPTED_DATA, "the footer is malformed"); }

static bool parse_schema(Reader *in, Arena *arena, Schema *schema, Error *err) {
    for (uint64_t left = reader_varint(in); left; left--) {
        Field field = {.name = arena_text(arena, reader_sized(in))};
        Str type_name = reader_sized(in);
        if (in->failed) return malformed_footer(err);
        TRY(type_parse(type_name, &field.type, err));
        ARENA_PUSH(arena, schema, field);
    }
    return true;
}

static bool parse_pages(Reader *in, DiskPart *part, uint64_t granule_rows, uint64_t *position, uint64_t pages_end) {
    for (uint64_t row = 0; row < granule_rows;) {
        uint64_t rows = reader_varint(in), bytes = reader_varint(in), checksum;
        reader_copy(in, &checksum, sizeof checksum);
        TRY(rows > 0 && rows <= granule_rows - row && bytes <= pages_end - *position);
        ARENA_PUSH(part->arena, &part->pages, (Page){*position, bytes, checksum, (uint32_t)row, (uint32_t)rows});
        *position += bytes;
        row += rows;
    }
    ARENA_PUSH(part->arena, &part->first_pages, part->pages.count);
    return true;
}

static bool parse_granules(Reader *in, DiskPart *part, uint64_t pages_end) {
    Part *base = &part->part;
    base->granule_count = reader_varint(in);
    TRY(base->granule_count <= in->rest.size);
    base->granule_starts = ARENA_ARRAY(part->arena, uint64_t, base->granule_count + 1);
    ARENA_PUSH(part->arena, &part->first_pages, 0);
    uint64_t position = 0;
    for (size_t granule = 0; granule < base->granule_count; granule++) {
        uint64_t rows = reader_varint(in);
        TRY(rows <= UINT32_MAX);
        for (size_t column = 0; column < base->schema.count; column++)
            TRY(parse_pages(in, part, rows, &position, pages_end));
        base->rows += rows;
        base->granule_starts[granule + 1] = base->rows;
    }
    return !in->failed && position == pages_end;
}

static bool parse_footer(DiskPart *part, Str footer, uint64_t pages_end, Error *err) {
    Part *base = &part->part;
    Reader in = {footer};
    TRY(parse_schema(&in, part->arena, &base->schema, err));
    if (!parse_granules(&in, part, pages_end)) return malformed_footer(err);
    TRY(parse_schema(&in, part->arena, &base->summary_schema, err));
    base->summary = batch_new(base->summary_schema.count, base->granule_count);
    for (size_t i = 0; i < base->summary_schema.count; i++) {
        AUTO(column) Column *column = NULL;
        TRY(column_decode(&in, base->summary_schema.items[i].type, base->granule_count, NULL, &column, err));
        base->summary->columns[i] = column_flatten(column);
    }
    return (!in.failed && in.rest.size == 0) || malformed_footer(err);
}

bool disk_part_load(DiskPart *part, Error *err) {
    AUTO(buffer) Buffer scratch = {0};
    PartTrailer trailer = {0};
    Str bytes;
    uint64_t footer_end = part->part.bytes - sizeof trailer;
    if (part->part.bytes >= sizeof trailer) {
        TRY(read_bytes(part, footer_end, sizeof trailer, &scratch, &bytes, err));
        memcpy(&trailer, bytes.data, sizeof trailer);
    }
    if (memcmp(trailer.magic, PART_MAGIC, sizeof trailer.magic) != 0 || trailer.footer_bytes > footer_end) {
        error_set(err, ERR_CORRUPTED_DATA, "the trailer is malformed");
        return blame(part, err);
    }
    TRY(format_version_check(trailer.version, part->path ? part->path : part->home->log_path, err));
    uint64_t pages_end = footer_end - trailer.footer_bytes;
    TRY(read_bytes(part, pages_end, trailer.footer_bytes, &scratch, &bytes, err));
    if (checksum_of(bytes, part->part.id) != trailer.footer_checksum) {
        error_set(err, ERR_CHECKSUM_DOESNT_MATCH, "the footer does not match its checksum");
        return blame(part, err);
    }
    return parse_footer(part, bytes, pages_end, err) || blame(part, err);
}

/* ---- Lifetime ---- */

static void destroy(Part *base) {
    DiskPart *part = disk_part_of(base);
    PartHome *home = part->home;
    file_pool_forget(&home->pool, &part->file);
    /* If this fails, the next start-up removes the file. */
    if (part->path && home->removes_files) (void)home->pool.ops->remove(home->pool.ops, part->path);
    home->inline_bytes -= part->contents.size;
    buffer_release(&part->contents);
    batch_release(&base->summary);
    arena_release(&part->arena);
    memory_free(part);
}

static const PartOps disk_part_ops = {.read = read_column, .destroy = destroy};

DiskPart *disk_part_new(PartHome *home, uint64_t id, const char *disk) {
    DiskPart *part = NEW(DiskPart);
    part->home = home;
    part->arena = arena_new();
    part->part = (Part){
        .refs = 1, .ops = &disk_part_ops, .id = id, .disk = disk ? arena_text(part->arena, str_from(disk)) : NULL};
    return part;
}

void disk_part_release(DiskPart **part) {
    Part *base = (Part *)TAKE(*part);
    part_release(&base);
}

DiskPart *disk_part_of(const Part *part) {
    ASSERT(part->ops == &disk_part_ops);
    return (DiskPart *)part;
}

void disk_part_place_in_directory(DiskPart *part, const char *directory) {
    part->path = arena_printf(part->arena, "%s/%010" PRIu64 PART_SUFFIX, directory, part->part.id);
}

void disk_part_place_in_memory(DiskPart *part, Str contents) {
    buffer_append_str(&part->contents, contents);
    part->home->inline_bytes += contents.size;
}
