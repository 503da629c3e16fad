/* A stored part. Its bytes are the same whether they fill a file or, for a small one, lie in a commit record:
 *
 *   pages     by granule, then by column (page.h)
 *   footer    schema, number of granules
 *             for each granule: its rows, then for each column, until they cover those rows,
 *                 pages as: rows, bytes, u64 XXH3 of the page
 *             the summary's schema, then each of its columns (column_codec.h)
 *   trailer   u64 bytes in the footer, u64 XXH3 of the footer seeded with the part's id, u32 format version, "RFPT"
 *
 * Numbers are varints unless a width is given. A schema is a count, then each name and type name as sized text. */
#pragma once

#include "engine/tables/store.h"
#include "sinks/parts/file_pool.h"

enum {
    INLINE_PART_BYTES = 256 << 10, /* A smaller part gets no file... */
    INLINE_TOTAL_BYTES = 16 << 20, /* ...while all such parts together take less memory than this. */
};

#define PART_MAGIC "RFPT"
#define PART_SUFFIX ".part"

typedef struct PartTrailer {
    uint64_t footer_bytes, footer_checksum;
    uint32_t version;
    char magic[4];
} PartTrailer;

/* What the parts of one store share. It outlives them. */
typedef struct PartHome {
    FilePool pool;
    const char *log_path;
    bool read_only;
    _Atomic(bool) removes_files; /* Off whenever the log on disk may name a part that no entry in memory holds. */
    _Atomic(size_t) inline_bytes;
} PartHome;

typedef struct Page {
    uint64_t position, bytes, checksum;
    uint32_t first_row, rows; /* Within the granule. */
} Page;

typedef struct DiskPart {
    Part part;
    PartHome *home;
    Arena *arena;
    const char *path; /* NULL if the part is `contents`. */
    Buffer contents;
    PooledFile file;
    VEC(Page) pages;
    VEC(size_t) first_pages; /* Of each column of each granule, then the number of pages. */
    size_t holders;          /* Entries that hold it. Guarded by the store's mutex. */
} DiskPart;

/* A part that cannot be read until it is placed and loaded. `disk` is copied. */
DiskPart *disk_part_new(PartHome *home, uint64_t id, const char *disk);
void disk_part_release(DiskPart **part);
DiskPart *disk_part_of(const Part *part);
void disk_part_place_in_directory(DiskPart *part, const char *directory);
void disk_part_place_in_memory(DiskPart *part, Str contents);
/* Reads the footer. `part.bytes` must be set. */
MUST_USE bool disk_part_load(DiskPart *part, Error *err);

/* The first page of a column of a granule; the next column's first page ends it. */
static inline const Page *disk_part_pages(const DiskPart *part, size_t granule, size_t column) {
    return part->pages.items + part->first_pages.items[granule * part->part.schema.count + column];
}
/* Gives the checked bytes of a page, which may lie in `scratch`. */
MUST_USE bool disk_part_read_page(const DiskPart *part, const Page *page, Buffer *scratch, Str *out, Error *err);

/* `directory` is that of the options' disk, and must outlive the writer. */
PartWriter *disk_part_writer_new(PartHome *home, uint64_t id, const char *directory, const PartOptions *options);
