#include "sinks/parts/commit_log.h"

#include <glib.h>
#include <inttypes.h>

#define LOG_MAGIC "RIFFLOG\n"
enum { SCAN_WINDOW_BYTES = 1 << 20 };

typedef struct LogHeader {
    char magic[8];
    uint64_t version, store_id, salt, checkpoint_end, checksum;
} LogHeader;

typedef struct RecordHeader {
    uint64_t bytes, payload_checksum, checksum;
} RecordHeader;

struct CommitLog {
    FileOps *files;
    char *directory, *path, *new_path;
    File file;
    LogHeader header;
    uint64_t end;
    bool has_unsynced_witness;
};

static uint64_t random_id(void) { return (uint64_t)g_random_int() << 32 | g_random_int(); }

CommitLog *commit_log_new(FileOps *files, const char *directory) {
    CommitLog *log = NEW(CommitLog);
    *log = (CommitLog){.files = files,
                       .directory = g_strdup(directory),
                       .path = g_build_filename(directory, LOG_NAME, NULL),
                       .new_path = g_build_filename(directory, NEW_LOG_NAME, NULL),
                       .header = {.version = STORE_FORMAT_VERSION, .store_id = random_id()}};
    memcpy(log->header.magic, LOG_MAGIC, sizeof log->header.magic);
    return log;
}

void commit_log_release(CommitLog **log) {
    CommitLog *dying = TAKE(*log);
    if (!dying) return;
    if (dying->has_unsynced_witness) (void)dying->files->sync(dying->files, dying->file.handle);
    file_release(&dying->file);
    g_free(dying->directory);
    g_free(dying->path);
    g_free(dying->new_path);
    memory_free(dying);
}

const char *commit_log_path(const CommitLog *log) { return log->path; }
uint64_t commit_log_bytes(const CommitLog *log) { return log->end; }
uint64_t commit_log_store_id(const CommitLog *log) { return log->header.store_id; }

static uint64_t log_header_checksum(const LogHeader *header) {
    return checksum_of((Str){(const char *)header, offsetof(LogHeader, checksum)}, 0);
}

/* The seed keeps a record that is quoted in a payload, or left on the disk by an older log, from passing for one. */
static uint64_t record_header_checksum(const RecordHeader *record, const LogHeader *log, uint64_t position) {
    return checksum_of((Str){(const char *)record, offsetof(RecordHeader, checksum)}, log->salt + position);
}

/* ---- Writing ---- */

void commit_log_begin_record(Buffer *record) {
    record->size = 0;
    buffer_append(record, &(RecordHeader){0}, sizeof(RecordHeader));
}

static bool write_record(const File *file, const LogHeader *log, uint64_t position, Buffer *record, Error *err) {
    Str payload = str_slice(buffer_str(record), sizeof(RecordHeader), record->size);
    RecordHeader header = {payload.size, checksum_of(payload, 0)};
    header.checksum = record_header_checksum(&header, log, position);
    memcpy(record->data, &header, sizeof header);
    return file_write(file, position, buffer_str(record), err);
}

static bool sync_log(CommitLog *log, Error *err) {
    return sync_check(log->files->sync(log->files, log->file.handle), log->path, err);
}

static bool sync_name(CommitLog *log, Error *err) {
    return sync_check(log->files->sync_directory(log->files, log->directory), log->directory, err);
}

/* Failure is ignored: without a witness, the last record is merely as after a power cut. */
static void write_witness(CommitLog *log) {
    AUTO(buffer) Buffer empty = {0};
    commit_log_begin_record(&empty);
    Error ignored;
    log->has_unsynced_witness = write_record(&log->file, &log->header, log->end, &empty, &ignored);
}

bool commit_log_append(CommitLog *log, Buffer *record, Error *err) {
    if (!write_record(&log->file, &log->header, log->end, record, err)) {
        /* Only to give the space back: what is left is a torn tail, which the next record overwrites. */
        (void)log->files->truncate(log->files, log->file.handle, log->end);
        write_witness(log);
        return false;
    }
    log->has_unsynced_witness = false;
    TRY(sync_log(log, err));
    log->end += record->size;
    write_witness(log);
    return true;
}

static bool write_checkpoint(const File *file, LogHeader *header, NextRecord next, void *context, Error *err) {
    AUTO(buffer) Buffer record = {0};
    header->salt = random_id();
    header->checkpoint_end = sizeof *header;
    for (commit_log_begin_record(&record); next(context, &record); commit_log_begin_record(&record)) {
        TRY(write_record(file, header, header->checkpoint_end, &record, err));
        header->checkpoint_end += record.size;
    }
    header->checksum = log_header_checksum(header);
    return file_write(file, 0, (Str){(const char *)header, sizeof *header}, err) && file_sync_new(file, err);
}

bool commit_log_rewrite(CommitLog *log, NextRecord next, void *context, Error *err) {
    FileOps *files = log->files;
    LogHeader header = log->header;
    AUTO(file) File file = {0};
    TRY(file_open(files, log->new_path, FILE_CREATE, &file, err));
    if (!write_checkpoint(&file, &header, next, context, err) ||
        !file_check(files->rename(files, log->new_path, log->path), ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR, "replace",
                    log->path, err)) {
        (void)files->remove(files, log->new_path);
        return false;
    }
    file_release(&log->file);
    log->file = (File){files, file.handle, log->path};
    file = (File){0};
    log->header = header;
    log->end = header.checkpoint_end;
    log->has_unsynced_witness = false;
    return sync_name(log, err);
}

/* ---- Recovery ---- */

static bool damaged(const CommitLog *log, uint64_t position, Error *err) {
    error_set(err, ERR_CHECKSUM_DOESNT_MATCH, "%s is damaged at byte %" PRIu64 ", in a place that no crash explains",
              log->path, position);
    return WITH_HINT(err, "restore the data directory from a backup");
}

static bool read_log_header(CommitLog *log, Error *err) {
    AUTO(buffer) Buffer bytes = {0};
    TRY(file_read(&log->file, 0, sizeof log->header, &bytes, err));
    memcpy(&log->header, bytes.data, sizeof log->header);
    if (memcmp(log->header.magic, LOG_MAGIC, sizeof log->header.magic) != 0)
        return FAIL(err, ERR_CORRUPTED_DATA, "%s is not a commit log of riffle's", log->path);
    TRY(format_version_check(log->header.version, log->path, err));
    return log->header.checksum == log_header_checksum(&log->header) || damaged(log, 0, err);
}

static bool is_record_header(const CommitLog *log, const char *bytes, uint64_t position, RecordHeader *out) {
    memcpy(out, bytes, sizeof *out);
    return out->checksum == record_header_checksum(out, &log->header, position);
}

/* Reads the payload of the record at the log's end, if a sound one lies there. */
static bool read_record(const CommitLog *log, uint64_t file_bytes, Buffer *payload, bool *is_sound, Error *err) {
    RecordHeader header;
    *is_sound = false;
    if (file_bytes - log->end < sizeof header) return true;
    TRY(file_read(&log->file, log->end, sizeof header, payload, err));
    uint64_t start = log->end + sizeof header;
    if (!is_record_header(log, payload->data, log->end, &header) || header.bytes > file_bytes - start) return true;
    TRY(file_read(&log->file, start, header.bytes, payload, err));
    *is_sound = checksum_of(buffer_str(payload), 0) == header.payload_checksum;
    return true;
}

static bool check_tail_is_torn(const CommitLog *log, uint64_t file_bytes, Error *err) {
    if (log->end < log->header.checkpoint_end) return damaged(log, log->end, err);
    AUTO(buffer) Buffer window = {0};
    RecordHeader header;
    for (uint64_t start = log->end + 1; start + sizeof header <= file_bytes; start += SCAN_WINDOW_BYTES) {
        TRY(file_read(&log->file, start, MIN(file_bytes - start, SCAN_WINDOW_BYTES + sizeof header), &window, err));
        for (size_t i = 0; i + sizeof header <= window.size; i++)
            if (is_record_header(log, window.data + i, start + i, &header)) return damaged(log, log->end, err);
    }
    return true;
}

/* The last record may be only in the page cache, and after a failed sync its pages are even marked clean. Writing it
 * again makes the sync mean something. */
static bool make_durable(CommitLog *log, uint64_t last_record, uint64_t file_bytes, Error *err) {
    AUTO(buffer) Buffer record = {0};
    bool is_in_doubt = last_record >= log->header.checkpoint_end;
    if (is_in_doubt) {
        TRY(file_read(&log->file, last_record, log->end - last_record, &record, err));
        TRY(file_write(&log->file, last_record, buffer_str(&record), err));
    }
    if (file_bytes > log->end)
        TRY(file_check(log->files->truncate(log->files, log->file.handle, log->end),
                       ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR, "truncate", log->path, err));
    TRY(sync_log(log, err) && sync_name(log, err));
    if (record.size > sizeof(RecordHeader)) write_witness(log);
    return true;
}

bool commit_log_recover(CommitLog *log, bool read_only, VisitRecord visit, void *context, Error *err) {
    uint64_t file_bytes, last_record = 0;
    TRY(file_open(log->files, log->path, read_only ? FILE_READ : FILE_UPDATE, &log->file, err));
    TRY(read_log_header(log, err) && file_size(&log->file, &file_bytes, err));
    AUTO(buffer) Buffer payload = {0};
    for (log->end = sizeof log->header;; log->end += sizeof(RecordHeader) + payload.size) {
        bool is_sound;
        TRY(read_record(log, file_bytes, &payload, &is_sound, err));
        if (!is_sound) break;
        if (!visit(context, buffer_str(&payload), err)) return WITH_CONTEXT(err, "%s", log->path);
        last_record = log->end;
    }
    TRY(check_tail_is_torn(log, file_bytes, err));
    return read_only || make_durable(log, last_record, file_bytes, err);
}
