#include "sinks/parts/verify.h"

#include "sinks/parts/disk_part.h"

#include <errno.h>
#include <glib.h>

static bool collect_part(void *parts, const StoreEntry *entry, Error *err) {
    if (entry->part) g_hash_table_add(parts, entry->part);
    return true;
}

static bool read_pages(const DiskPart *part, Error *err) {
    AUTO(buffer) Buffer scratch = {0};
    Str bytes;
    VEC_EACH (page, &part->pages) TRY(disk_part_read_page(part, page, &scratch, &bytes, err));
    return true;
}

/* It was there when the store was opened. */
static bool has_vanished(const DiskPart *part) {
    FileOps *files = part->home->pool.ops;
    FileHandle handle = NO_FILE;
    int status = files->open(files, part->path, FILE_READ, &handle);
    if (!status) files->close(files, handle);
    return status == ENOENT;
}

Verification disk_store_verify(Store *store, void (*report)(const Error *damage)) {
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);
    Error err;
    ASSERT(store->load(store, collect_part, parts, &err));
    Verification verification = {0};
    GHashTableIter each;
    g_hash_table_iter_init(&each, parts);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        const DiskPart *part = disk_part_of(key);
        if (read_pages(part, &err)) {
            verification.sound_parts++;
            verification.sound_bytes += part->part.bytes;
        } else if (has_vanished(part)) {
            verification.vanished_parts++;
        } else {
            verification.damaged_parts++;
            report(&err);
        }
    }
    return verification;
}
