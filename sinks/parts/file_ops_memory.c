/* Files in memory, counted against the memory limit: when that is reached, the disk is full. */
#include "engine/base/buffer.h"
#include "engine/base/lock.h"
#include "engine/base/vec.h"
#include "sinks/parts/file_ops.h"

#include <errno.h>
#include <glib.h>

typedef struct Node {
    RefCount refs; /* Its name, and each handle. */
    bool is_directory, is_locked;
    Buffer bytes;
} Node;

typedef struct MemoryFiles {
    FileOps ops;
    Mutex mutex;         /* Guards everything, the nodes included. */
    GHashTable *nodes;   /* By path. */
    VEC(Node *) handles; /* NULL where free. */
} MemoryFiles;

#define ENTER(files, ops)                    \
    MemoryFiles *files = (MemoryFiles *)ops; \
    LOCK(&files->mutex)

static void drop_node(void *object) {
    Node *node = object;
    if (!ref_drop(&node->refs)) return;
    buffer_release(&node->bytes);
    memory_free(node);
}

static Node *add_node(MemoryFiles *files, const char *path, bool is_directory) {
    Node *node = NEW(Node);
    *node = (Node){.refs = 1, .is_directory = is_directory};
    g_hash_table_replace(files->nodes, g_strdup(path), node);
    return node;
}

static int check_directory(MemoryFiles *files, const char *path) {
    const Node *node = g_hash_table_lookup(files->nodes, path);
    return !node ? ENOENT : node->is_directory ? 0 : ENOTDIR;
}

static int check_parent(MemoryFiles *files, const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    return check_directory(files, parent);
}

static FileHandle new_handle(MemoryFiles *files, Node *node) {
    size_t slot = 0;
    while (slot < files->handles.count && files->handles.items[slot]) slot++;
    if (slot == files->handles.count) VEC_PUSH(&files->handles, NULL);
    ref_retain(&node->refs);
    files->handles.items[slot] = node;
    return (FileHandle)slot;
}

static int resize(Buffer *bytes, uint64_t size) {
    Error refusal;
    if (size > bytes->capacity && !memory_admit(size, 1, &refusal)) return ENOSPC;
    if (size > bytes->size) memset(buffer_reserve(bytes, size - bytes->size), 0, size - bytes->size);
    bytes->size = size;
    return 0;
}

static int memory_open(FileOps *ops, const char *path, FileMode mode, FileHandle *out) {
    ENTER(files, ops);
    int status = check_parent(files, path);
    if (status) return status;
    Node *node = g_hash_table_lookup(files->nodes, path);
    if (!node && mode != FILE_CREATE) return ENOENT;
    if (!node) node = add_node(files, path, false);
    if (node->is_directory) return EISDIR;
    if (mode == FILE_CREATE) buffer_release(&node->bytes);
    *out = new_handle(files, node);
    return 0;
}

static int memory_lock(FileOps *ops, const char *directory, FileHandle *out) {
    ENTER(files, ops);
    int status = check_directory(files, directory);
    if (status) return status;
    Node *node = g_hash_table_lookup(files->nodes, directory);
    if (node->is_locked) return EWOULDBLOCK;
    node->is_locked = true;
    *out = new_handle(files, node);
    return 0;
}

static void memory_close(FileOps *ops, FileHandle file) {
    ENTER(files, ops);
    Node *node = TAKE(files->handles.items[file]);
    node->is_locked = false;
    drop_node(node);
}

static int memory_size(FileOps *ops, FileHandle file, uint64_t *out) {
    ENTER(files, ops);
    *out = files->handles.items[file]->bytes.size;
    return 0;
}

static int memory_read(FileOps *ops, FileHandle file, uint64_t position, void *into, size_t bytes) {
    ENTER(files, ops);
    Reader in = {buffer_str(&files->handles.items[file]->bytes)};
    reader_bytes(&in, position);
    reader_copy(&in, into, bytes);
    return in.failed ? ENODATA : 0;
}

static int memory_write(FileOps *ops, FileHandle file, uint64_t position, const void *data, size_t bytes) {
    ENTER(files, ops);
    Buffer *contents = &files->handles.items[file]->bytes;
    int status = resize(contents, MAX(contents->size, position + bytes));
    if (!status && bytes) memcpy(contents->data + position, data, bytes);
    return status;
}

static int memory_truncate(FileOps *ops, FileHandle file, uint64_t bytes) {
    ENTER(files, ops);
    return resize(&files->handles.items[file]->bytes, bytes);
}

static int memory_sync(FileOps *ops, FileHandle file) { return 0; }

static int memory_rename(FileOps *ops, const char *from, const char *to) {
    ENTER(files, ops);
    int status = check_parent(files, to);
    if (status) return status;
    g_autofree void *old_path = NULL;
    void *node;
    if (!g_hash_table_steal_extended(files->nodes, from, &old_path, &node)) return ENOENT;
    g_hash_table_replace(files->nodes, g_strdup(to), node);
    return 0;
}

static gboolean is_within(void *path, void *node, void *directory) {
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, directory) == 0;
}

static int memory_remove(FileOps *ops, const char *path) {
    ENTER(files, ops);
    if (check_directory(files, path) == 0 && g_hash_table_find(files->nodes, is_within, (void *)path)) return ENOTEMPTY;
    return g_hash_table_remove(files->nodes, path) ? 0 : ENOENT;
}

static int memory_make_directory(FileOps *ops, const char *path) {
    ENTER(files, ops);
    int status = g_hash_table_contains(files->nodes, path) ? EEXIST : check_parent(files, path);
    if (!status) add_node(files, path, true);
    return status;
}

static int memory_sync_directory(FileOps *ops, const char *path) {
    ENTER(files, ops);
    return check_directory(files, path);
}

static int memory_list(FileOps *ops, const char *directory, VisitName visit, void *context) {
    ENTER(files, ops);
    GHashTableIter each;
    g_hash_table_iter_init(&each, files->nodes);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
        if (strcmp(parent, directory) == 0 && strcmp(path, directory) != 0) visit(context, name);
    }
    return check_directory(files, directory);
}

static void memory_destroy(FileOps *ops) {
    MemoryFiles *files = (MemoryFiles *)ops;
    VEC_EACH (node, &files->handles)
        if (*node) drop_node(*node);
    vec_release(&files->handles);
    g_hash_table_unref(files->nodes);
    memory_free(files);
}

FileOps *file_ops_new_memory(void) {
    MemoryFiles *files = NEW(MemoryFiles);
    files->ops = (FileOps){.open = memory_open,
                           .lock = memory_lock,
                           .close = memory_close,
                           .size = memory_size,
                           .read = memory_read,
                           .write = memory_write,
                           .truncate = memory_truncate,
                           .sync = memory_sync,
                           .rename = memory_rename,
                           .remove = memory_remove,
                           .make_directory = memory_make_directory,
                           .sync_directory = memory_sync_directory,
                           .list = memory_list,
                           .destroy = memory_destroy};
    files->mutex = MUTEX_INIT;
    files->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_node);
    add_node(files, "/", true);
    add_node(files, ".", true);
    return &files->ops;
}
