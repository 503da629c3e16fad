#include "engine/aggregates/aggregate.h"
#include "sinks/parts/disk_part.h"
#include "sinks/parts/disk_store.h"
#include "tests/unit/faulty_files.h"
#include "tests/unit/stored_parts.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <glib/gstdio.h>

#define DATA "/data"
#define LOG DATA "/commit.log"
#define FIRST_PART DATA "/0000000001.part"
static const Disk cold = {"cold", "/cold"};

static Store *open_store(FileOps *files) {
    Error err;
    Store *store;
    ASSERT_OK(disk_store_open(files, DATA, &cold, 1, false, &store, &err));
    return store;
}

static void commit_part(Store *store, Str key, uint64_t seed, size_t rows) {
    Error err;
    AUTO(part) Part *part = NULL;
    ASSERT_OK(seeded_part_write(store, NULL, seed, rows, &part, &err));
    ASSERT_OK(store->commit(store, &(StoreEntry){key, .part = part}, 1, &err));
}

static bool take_if_wanted(void *context, const StoreEntry *entry, Error *err) {
    StoreEntry *wanted = context;
    if (str_equal(entry->key, wanted->key)) wanted->part = entry->part;
    return true;
}

static Part *find_part(Store *store, Str key) {
    Error err;
    StoreEntry wanted = {key};
    ASSERT_OK(store->load(store, take_if_wanted, &wanted, &err));
    return wanted.part;
}

static uint64_t size_of(FileOps *files, const char *path) {
    Error err;
    AUTO(file) File file = {0};
    uint64_t bytes = 0;
    return file_open(files, path, FILE_READ, &file, &err) && file_size(&file, &bytes, &err) ? bytes : 0;
}

static void flip_bit(FileOps *files, const char *path, uint64_t bit) {
    Error err;
    AUTO(file) File file = {0};
    AUTO(buffer) Buffer byte = {0};
    ASSERT_OK(file_open(files, path, FILE_UPDATE, &file, &err) && file_read(&file, bit / 8, 1, &byte, &err));
    byte.data[0] = (char)(byte.data[0] ^ 1 << bit % 8);
    ASSERT_OK(file_write(&file, bit / 8, buffer_str(&byte), &err));
}

START_TEST(a_small_commit_is_a_record_a_sync_and_a_witness) {
    AUTO(file_ops) FileOps *files = faulty_files_new(1);
    AUTO(store) Store *store = open_store(files);
    faulty_files_arm(files, (Fault){0});
    commit_part(store, STR("a"), 1, SMALL_PART_ROWS);
    FileCounts counts = faulty_files_counts(files);
    ck_assert(counts.calls == 3 && counts.writes == 2 && counts.syncs == 1);
}
END_TEST

START_TEST(a_file_lasts_while_an_entry_or_a_reader_holds_its_part) {
    Error err;
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *store = open_store(files);
    commit_part(store, STR("a"), 1, LARGE_PART_ROWS);
    StoreEntry rename[] = {{STR("a"), .erase = true}, {STR("b"), .part = find_part(store, STR("a"))}};
    ASSERT_OK(store->commit(store, rename, COUNT_OF(rename), &err));
    store_release(&store);
    store = open_store(files);
    ck_assert_ptr_null(find_part(store, STR("a")));
    AUTO(part) Part *reader = part_retain(find_part(store, STR("b")));
    ASSERT_OK(store->commit(store, &(StoreEntry){STR("b"), .erase = true}, 1, &err));
    ASSERT_OK(seeded_part_check(reader, 1, LARGE_PART_ROWS, &err));
    part_release(&reader);
    ck_assert_uint_eq(size_of(files, FIRST_PART), 0);
}
END_TEST

START_TEST(the_log_stays_short_and_ids_never_return) {
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *store = open_store(files);
    for (uint64_t seed = 0; seed < 200; seed++) commit_part(store, STR("a"), seed, 4000);
    ck_assert_uint_lt(size_of(files, LOG), 3 << 19);
    Error err;
    ASSERT_OK(store->commit(store, &(StoreEntry){STR("a"), .erase = true}, 1, &err));
    store_release(&store);
    store = open_store(files);
    commit_part(store, STR("a"), 1, 1);
    ck_assert_uint_gt(find_part(store, STR("a"))->id, 200);
}
END_TEST

START_TEST(a_full_disk_is_named_and_the_commit_can_be_repeated) {
    Error err;
    AUTO(file_ops) FileOps *files = faulty_files_new(1);
    AUTO(store) Store *store = open_store(files);
    faulty_files_arm(files, (Fault){1, ENOSPC, true});
    ASSERT_FAILS(store->commit(store, &(StoreEntry){STR("a")}, 1, &err), ERR_NOT_ENOUGH_SPACE);
    faulty_files_arm(files, (Fault){0});
    ASSERT_OK(store->commit(store, &(StoreEntry){STR("a")}, 1, &err));
}
END_TEST

START_TEST(descriptors_and_parts_in_memory_are_bounded) {
    Error err;
    AUTO(file_ops) FileOps *files = faulty_files_new(1);
    AUTO(store) Store *store = open_store(files);
    Part *parts[2 * IDLE_FILES_MAX];
    for (size_t i = 0; i < COUNT_OF(parts); i++) ASSERT_OK(seeded_part_write(store, cold.name, i, 9, &parts[i], &err));
    for (size_t i = 0; i < COUNT_OF(parts); i++) ASSERT_OK(seeded_part_check(parts[i], i, 9, &err));
    ck_assert_uint_le(faulty_files_counts(files).open_handles, IDLE_FILES_MAX + 3);
    size_t held_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        part_release(&parts[i]);
        ASSERT_OK(seeded_part_write(store, NULL, i, 10000, &parts[i], &err));
        held_bytes += disk_part_of(parts[i])->contents.size;
    }
    ck_assert(held_bytes > INLINE_TOTAL_BYTES / 2 && held_bytes <= INLINE_TOTAL_BYTES);
    for (size_t i = 0; i < COUNT_OF(parts); i++) part_release(&parts[i]);
}
END_TEST

START_TEST(copied_granules_read_the_same) {
    Error err;
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *store = open_store(files);
    size_t rows = _i ? LARGE_PART_ROWS : SMALL_PART_ROWS;
    AUTO(part) Part *source = NULL, *copy = NULL;
    AUTO(part_writer) PartWriter *writer = NULL;
    ASSERT_OK(seeded_part_write(store, NULL, 7, rows, &source, &err));
    ASSERT_OK(store->begin_part(store, &(PartOptions){&source->schema, .disk = cold.name}, &writer, &err));
    for (size_t i = 0; i < source->granule_count; i++) ASSERT_OK(writer->copy(writer, source, i, &err));
    ASSERT_OK(writer->finish(writer, &source->summary_schema, source->summary, &copy, &err));
    part_release(&source);
    ASSERT_OK(seeded_part_check(copy, 7, rows, &err));
}
END_TEST

/* State i is the set of 100 * i random numbers. */
static Column *make_sets(const Type *type, size_t count) {
    Error err;
    Random random = {1};
    AUTO(accumulator) Accumulator sets = {type->aggregate};
    accumulator_grow(&sets, count);
    for (uint32_t set = 1; set < count; set++) {
        AUTO(column) Column *members = column_new(type_of(TYPE_UINT64));
        AUTO(memory) uint32_t *groups = NEW_ARRAY(uint32_t, 100 * set);
        for (size_t i = 0; i < 100 * set; i++) {
            column_append_integer(members, random_next(&random));
            groups[i] = set;
        }
        ASSERT_OK(accumulator_add(&sets, groups, &members, members->rows, &err));
    }
    return accumulator_states(&sets, type);
}

static void assert_set_sizes(const Part *part, const Selection *rows) {
    Error err;
    AUTO(column) Column *states = NULL, *sizes = column_new(type_of(TYPE_UINT64));
    ASSERT_OK(part->ops->read(part, 0, 0, rows, &states, &err));
    const Aggregate *aggregate = states->type->aggregate;
    ConstStates loaded = {states->data, states->type->width};
    ASSERT_OK(aggregate->ops->finish(aggregate, loaded, states->rows, sizes, &err));
    ck_assert_uint_eq(sizes->rows, rows ? rows->count : part->rows);
    for (size_t i = 0; i < sizes->rows; i++)
        ck_assert_uint_eq(column_integer(sizes, i), 100 * (rows ? rows->rows[i] : i));
}

START_TEST(only_the_pages_of_chosen_states_are_read) {
    Error err;
    AUTO(file_ops) FileOps *files = faulty_files_new(1);
    AUTO(store) Store *store = open_store(files);
    Field field = {"users"};
    ASSERT_OK(type_parse(STR("AggregateFunction(uniqExact, UInt64)"), &field.type, &err));
    AUTO(batch) Batch *granule = batch_new(1, 60), *summary = batch_new(0, 1);
    granule->columns[0] = make_sets(field.type, granule->rows);
    AUTO(part_writer) PartWriter *writer = NULL;
    AUTO(part) Part *part = NULL;
    ASSERT_OK(store->begin_part(store, &(PartOptions){&(Schema){&field, 1}}, &writer, &err));
    ASSERT_OK(writer->append(writer, granule, &err) && writer->finish(writer, &(Schema){0}, summary, &part, &err));
    assert_set_sizes(part, NULL);
    faulty_files_arm(files, (Fault){0});
    assert_set_sizes(part, &(Selection){(uint32_t[]){0, 3, 31, 59}, 4});
    ck_assert_uint_lt(faulty_files_counts(files).bytes_read, part->bytes / 5);
}
END_TEST

/* ---- Damage ---- */

static void assert_flip_is_reported(FileOps *files, const char *path, uint64_t bit) {
    Error err;
    flip_bit(files, path, bit);
    AUTO(store) Store *store = NULL;
    bool is_sound = disk_store_open(files, DATA, &cold, 1, false, &store, &err) &&
                    seeded_part_check(find_part(store, STR("large")), 1, LARGE_PART_ROWS, &err);
    ck_assert_msg(!is_sound && strstr(err.message, path), "bit %zu of %s went unnoticed", (size_t)bit, path);
    flip_bit(files, path, bit);
}

START_TEST(a_flipped_bit_gives_an_error_that_names_the_file) {
    enum { WITNESS_BYTES = 24, FOOTER_BYTES = 200 };
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *store = open_store(files);
    commit_part(store, STR("large"), 1, LARGE_PART_ROWS);
    commit_part(store, STR("small"), 2, 5);
    store_release(&store);
    for (uint64_t bit = 0; bit < 8 * (size_of(files, LOG) - WITNESS_BYTES); bit++)
        assert_flip_is_reported(files, LOG, bit);
    uint64_t bits = 8 * size_of(files, FIRST_PART);
    for (uint64_t bit = 0; bit < bits - 8 * FOOTER_BYTES; bit += 9973) assert_flip_is_reported(files, FIRST_PART, bit);
    for (uint64_t bit = bits - 8 * FOOTER_BYTES; bit < bits; bit++) assert_flip_is_reported(files, FIRST_PART, bit);
}
END_TEST

/* A read-only store sees the log as a crash of its owner would leave it. */
START_TEST(damage_to_the_last_record_is_not_taken_for_a_torn_write) {
    Error err;
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *owner = open_store(files), *guest = NULL;
    commit_part(owner, STR("a"), 1, SMALL_PART_ROWS);
    flip_bit(files, LOG, 8 * (size_of(files, LOG) - 100));
    ASSERT_FAILS(disk_store_open(files, DATA, &cold, 1, true, &guest, &err), ERR_CHECKSUM_DOESNT_MATCH);
}
END_TEST

/* ---- Whose directory it is ---- */

static void assert_refused(FileOps *files, const char *directory, size_t disks, ErrorCode code, const char *words) {
    Error err;
    Store *store;
    ASSERT_FAILS(disk_store_open(files, directory, &cold, disks, false, &store, &err), code);
    ck_assert_msg(strstr(err.message, words), "%s", err.message);
}

START_TEST(a_directory_that_is_not_ours_is_left_alone) {
    enum { VERSION_BIT = 8 * 8 + 1 };
    Error err;
    AUTO(file_ops) FileOps *files = file_ops_new_memory();
    AUTO(store) Store *store = open_store(files);
    AUTO(part) Part *part = NULL;
    commit_part(store, STR("a"), 1, LARGE_PART_ROWS);
    ASSERT_FAILS(seeded_part_write(store, "warm", 1, 1, &part, &err), ERR_UNKNOWN_DISK);
    ASSERT_OK(seeded_part_write(store, cold.name, 1, 1, &part, &err));
    ASSERT_OK(store->commit(store, &(StoreEntry){STR("b"), .part = part}, 1, &err));
    part_release(&part);
    assert_refused(files, DATA, 1, ERR_CANNOT_OPEN_FILE, "in use by another riffle process");
    store_release(&store);
    assert_refused(files, DATA, 0, ERR_UNKNOWN_DISK, "no disk is named 'cold'");
    assert_refused(files, "/other", 1, ERR_BAD_ARGUMENTS, "does not mark its directory as disk 'cold'");
    flip_bit(files, LOG, VERSION_BIT);
    assert_refused(files, DATA, 1, ERR_UNKNOWN_FORMAT_VERSION, "storage format 3");
    files->remove(files, LOG);
    assert_refused(files, DATA, 1, ERR_BAD_ARGUMENTS, "is not riffle's");
    ck_assert_uint_gt(size_of(files, FIRST_PART), 0);
}
END_TEST

START_TEST(a_read_only_store_works_beside_the_owner_and_writes_nothing) {
    Error err;
    AUTO(file_ops) FileOps *files = faulty_files_new(1);
    AUTO(store) Store *owner = open_store(files), *guest = NULL, *nowhere = NULL;
    commit_part(owner, STR("a"), 1, LARGE_PART_ROWS);
    faulty_files_arm(files, (Fault){0});
    ASSERT_OK(disk_store_open(files, "/missing", NULL, 0, true, &nowhere, &err));
    ASSERT_OK(disk_store_open(files, DATA, &cold, 1, true, &guest, &err));
    ASSERT_OK(seeded_part_check(find_part(guest, STR("a")), 1, LARGE_PART_ROWS, &err));
    commit_part(guest, STR("a"), 2, LARGE_PART_ROWS);
    ASSERT_OK(seeded_part_check(find_part(guest, STR("a")), 2, LARGE_PART_ROWS, &err));
    store_release(&guest);
    ck_assert_uint_eq(faulty_files_counts(files).writes + faulty_files_counts(files).syncs, 0);
    ck_assert_uint_gt(size_of(files, FIRST_PART), 0);
}
END_TEST

START_TEST(real_files_keep_a_commit_and_refuse_a_second_owner) {
    Error err;
    AUTO(file_ops) FileOps *files = file_ops_new_posix();
    g_autofree char *directory = g_dir_make_tmp("riffle-XXXXXX", NULL);
    g_autofree char *log = g_build_filename(directory, "commit.log", NULL);
    AUTO(store) Store *store = NULL;
    ASSERT_OK(disk_store_open(files, directory, NULL, 0, false, &store, &err));
    assert_refused(files, directory, 0, ERR_CANNOT_OPEN_FILE, "in use by another riffle process");
    commit_part(store, STR("a"), 1, LARGE_PART_ROWS);
    store_release(&store);
    ASSERT_OK(disk_store_open(files, directory, NULL, 0, false, &store, &err));
    ASSERT_OK(seeded_part_check(find_part(store, STR("a")), 1, LARGE_PART_ROWS, &err));
    ASSERT_OK(store->commit(store, &(StoreEntry){STR("a"), .erase = true}, 1, &err));
    store_release(&store);
    ck_assert(g_remove(log) == 0 && g_rmdir(directory) == 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_small_commit_is_a_record_a_sync_and_a_witness);
    tcase_add_test(tests, a_file_lasts_while_an_entry_or_a_reader_holds_its_part);
    tcase_add_test(tests, the_log_stays_short_and_ids_never_return);
    tcase_add_test(tests, a_full_disk_is_named_and_the_commit_can_be_repeated);
    tcase_add_test(tests, descriptors_and_parts_in_memory_are_bounded);
    tcase_add_loop_test(tests, copied_granules_read_the_same, 0, 2);
    tcase_add_test(tests, only_the_pages_of_chosen_states_are_read);
    tcase_add_test(tests, a_flipped_bit_gives_an_error_that_names_the_file);
    tcase_add_test(tests, damage_to_the_last_record_is_not_taken_for_a_torn_write);
    tcase_add_test(tests, a_directory_that_is_not_ours_is_left_alone);
    tcase_add_test(tests, a_read_only_store_works_beside_the_owner_and_writes_nothing);
    tcase_add_test(tests, real_files_keep_a_commit_and_refuse_a_second_owner);
}
