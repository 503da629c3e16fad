#include "sinks/parts/file_pool.h"

static bool begin_reading(FilePool *pool, PooledFile *pooled, const char *path, Error *err) {
    LOCK(&pool->mutex);
    if (!pooled->file.ops)
        TRY(file_open(pool->ops, path, FILE_READ, &pooled->file, err));
    else if (pooled->readers == 0)
        g_queue_unlink(&pool->idle, &pooled->link);
    pooled->readers++;
    return true;
}

static void end_reading(FilePool *pool, PooledFile *pooled) {
    LOCK(&pool->mutex);
    if (--pooled->readers) return;
    pooled->link.data = pooled;
    g_queue_push_head_link(&pool->idle, &pooled->link);
    if (pool->idle.length <= IDLE_FILES_MAX) return;
    PooledFile *oldest = g_queue_pop_tail_link(&pool->idle)->data;
    file_release(&oldest->file);
}

bool file_pool_read(FilePool *pool, PooledFile *pooled, const char *path, uint64_t position, size_t bytes, Buffer *into,
                    Error *err) {
    TRY(begin_reading(pool, pooled, path, err));
    bool was_read = file_read(&pooled->file, position, bytes, into, err);
    end_reading(pool, pooled);
    return was_read;
}

void file_pool_forget(FilePool *pool, PooledFile *pooled) {
    LOCK(&pool->mutex);
    if (pooled->file.ops) g_queue_unlink(&pool->idle, &pooled->link);
    file_release(&pooled->file);
}
