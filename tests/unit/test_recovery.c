/* Runs one history of commits with a fault at each call in turn, and compares what recovery finds with a model. */
#include "sinks/parts/disk_store.h"
#include "tests/unit/faulty_files.h"
#include "tests/unit/stored_parts.h"
#include "tests/unit/unit.h"

#include <errno.h>

enum { COMMITS = 10, SLOTS = 3, BALLAST_BYTES = 300 << 10 };
static const Disk cold = {"cold", "/mnt/cold"};

/* Commit n sets "n" to n and puts part n in slot n % 3. Every fourth also empties the next slot. The ballast, which
 * each one replaces, gets the log rewritten. */
static size_t rows_of(uint8_t commit) { return commit % 5 == 1 || commit == 3 ? LARGE_PART_ROWS : SMALL_PART_ROWS; }
static const char *disk_of(uint8_t commit) { return commit % 5 == 2 ? cold.name : NULL; }
static bool empties_next_slot(uint8_t commit) { return commit % 4 == 0; }
static Str slot_key(size_t slot) { return (Str){&"012"[slot % SLOTS], 1}; }

static uint8_t model_slot(uint8_t commits, size_t slot) {
    uint8_t held = 0;
    for (uint8_t commit = 1; commit <= commits; commit++) {
        if (commit % SLOTS == slot) held = commit;
        if (empties_next_slot(commit) && (commit + 1U) % SLOTS == slot) held = 0;
    }
    return held;
}

static bool open_store(FileOps *files, Store **store, Error *err) {
    return disk_store_open(files, "/var/riffle/", &cold, 1, false, store, err);
}

/* A step that fails once must work when it is tried again, unless a sync failed or the process is dead. */
#define TWICE(step) ((step) || (err.code != ERR_CANNOT_FSYNC && (step)))

static bool make_commit(Store *store, uint8_t commit, Fault fault) {
    static const char ballast[BALLAST_BYTES];
    Error err;
    AUTO(part) Part *part = NULL;
    bool is_done = TWICE(seeded_part_write(store, disk_of(commit), commit, rows_of(commit), &part, &err));
    StoreEntry changes[] = {{STR("n"), {(char *)&commit, 1}},
                            {STR("ballast"), {ballast, sizeof ballast}},
                            {slot_key(commit), STR("slot"), part},
                            {slot_key(commit + 1U), .erase = true}};
    is_done = is_done && TWICE(store->commit(store, changes, COUNT_OF(changes) - !empties_next_slot(commit), &err));
    if (is_done || fault.is_lasting) return is_done;
    ck_assert_msg(err.code == ERR_CANNOT_FSYNC, "call %u: %s", fault.call, error_text(&err).text);
    ASSERT_FAILS(store->commit(store, changes, 1, &err), ERR_CANNOT_FSYNC);
    return false;
}

/* Goes on from `commits`, and returns the last one that was acknowledged. */
static uint8_t run_history(FileOps *files, uint8_t commits, Fault fault) {
    Error err;
    AUTO(store) Store *store = NULL;
    faulty_files_arm(files, fault);
    if (!TWICE(open_store(files, &store, &err))) return commits;
    while (commits < COMMITS && make_commit(store, commits + 1, fault)) commits++;
    return commits;
}

typedef struct Found {
    uint8_t commits;
    const Part *slots[SLOTS];
    size_t entries;
} Found;

static bool note_entry(void *context, const StoreEntry *entry, Error *err) {
    Found *found = context;
    found->entries++;
    if (str_equal(entry->key, STR("n"))) found->commits = (uint8_t)entry->value.data[0];
    if (entry->part) found->slots[entry->key.data[0] - '0'] = entry->part;
    return true;
}

static void count_name(void *count, const char *name) { ++*(size_t *)count; }

/* Returns which commit the store is at, having checked that it holds exactly that one, and no stray file. */
static uint8_t recover_and_check(FileOps *files) {
    Error err;
    AUTO(store) Store *store = NULL;
    Found found = {0};
    faulty_files_arm(files, (Fault){0});
    ASSERT_OK(open_store(files, &store, &err));
    ASSERT_OK(store->load(store, note_entry, &found, &err));
    size_t entries = found.commits ? 2 : 0, expected_files = 2, found_files = 0; /* The log, and the disk's owner. */
    for (size_t slot = 0; slot < SLOTS; slot++) {
        uint8_t commit = model_slot(found.commits, slot);
        ck_assert_int_eq(found.slots[slot] != NULL, commit != 0);
        if (!commit) continue;
        ASSERT_OK(seeded_part_check(found.slots[slot], commit, rows_of(commit), &err));
        ck_assert_pstr_eq(found.slots[slot]->disk, disk_of(commit));
        entries++;
        expected_files += disk_of(commit) || rows_of(commit) == LARGE_PART_ROWS;
    }
    files->list(files, "/var/riffle", count_name, &found_files);
    files->list(files, cold.directory, count_name, &found_files);
    ck_assert_uint_eq(found.entries, entries);
    ck_assert_uint_eq(found_files, expected_files);
    return found.commits;
}

static void assert_recovers(FileOps *files, uint8_t acknowledged, Fault fault) {
    uint8_t recovered = recover_and_check(files);
    ck_assert_msg(recovered == acknowledged || recovered == acknowledged + 1, "call %u: commit %d after %d", fault.call,
                  recovered, acknowledged);
    faulty_files_cut_power(files, LOSE_ALL_UNSYNCED);
    ck_assert_msg(recover_and_check(files) == recovered, "call %u: what was recovered was not durable", fault.call);
}

static const Fault faults[] = {{.status = ENOSPC}, {.status = EIO}, {.status = EIO, .is_lasting = true}};
enum { KEEP_POWER = LOSE_SOME_UNSYNCED + 1, ENDINGS };

START_TEST(any_failed_call_leaves_a_whole_commit) {
    Fault fault = faults[_i / ENDINGS];
    for (fault.call = 1;; fault.call++) {
        AUTO(file_ops) FileOps *files = faulty_files_new(fault.call);
        uint8_t acknowledged = run_history(files, 0, fault);
        bool fired = faulty_files_fired(files);
        if (_i % ENDINGS != KEEP_POWER) faulty_files_cut_power(files, (PowerCut)(_i % ENDINGS));
        assert_recovers(files, acknowledged, fault);
        if (fired) continue;
        ck_assert(acknowledged == COMMITS && fault.call > 3 * COMMITS);
        return;
    }
}
END_TEST

/* Most of these crashes fall in the recovery from the one before. */
START_TEST(crash_after_crash_loses_nothing) {
    Random random = {(uint64_t)_i};
    AUTO(file_ops) FileOps *files = faulty_files_new((uint64_t)_i);
    for (uint8_t commits = 0; commits < COMMITS;) {
        Fault fault = {1 + (unsigned)random_below(&random, 70), EIO, true};
        uint8_t acknowledged = run_history(files, commits, fault);
        for (int restart = 0; restart < 2; restart++) {
            if (random_below(&random, 2)) faulty_files_cut_power(files, LOSE_SOME_UNSYNCED);
            faulty_files_arm(files, (Fault){1 + (unsigned)random_below(&random, 40), EIO, true});
            Error err;
            AUTO(store) Store *store = NULL;
            (void)!open_store(files, &store, &err);
        }
        commits = recover_and_check(files);
        ck_assert(commits == acknowledged || commits == acknowledged + 1);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_failed_call_leaves_a_whole_commit, 0, COUNT_OF(faults) * ENDINGS);
    tcase_add_loop_test(tests, crash_after_crash_loses_nothing, 0, 20);
}
