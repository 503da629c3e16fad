#include "engine/segments/terms.h"

#include "engine/segments/bits.h"
#include "engine/segments/names.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Terms are indexed in sheets of this many, or the rows would take memory in the square of their number. */
    SHEET_WORDS = 16,
    INDEXED_OPERANDS_MAX = 16,
    CACHE_LINE_BYTES = 64,
};

typedef struct TermWord {
    size_t index;
    uint64_t bits;
} TermWord;

/* A distinct condition. */
typedef struct Test {
    Condition condition;
    uint32_t property;
    VEC(TermWord) terms; /* By rising index. */
} Test;

typedef struct Sheet {
    size_t first_word, word_count;
    const uint32_t *row_starts; /* For each class. */
    const uint64_t *rows;
    const uint64_t *chosen_row; /* Scratch for one evaluation. */
} Sheet;

/* The classes are: missing; NaN, or text that is no operand; and then each text, or for numbers each gap and operand.
 */
enum { CLASS_MISSING, CLASS_OTHER, CLASS_FIRST };

typedef struct Index {
    uint32_t property;
    bool is_text;
    bool has_long_operands; /* That a double cannot hold. */
    Names texts;
    VEC(Number) numbers;
    const double *rounded; /* The same, which are quicker to search. */
    VEC(Sheet) sheets;
    VEC(const Test *) tests;
} Index;

struct Terms {
    Arena *arena;
    Properties *properties;
    size_t count;
    VEC(Index) indexes;
    VEC(const Test *) leftovers;
    /* These serve only until terms_finish. */
    VEC(Test *) tests;
    Names test_keys, term_keys;
    VEC(uint32_t) shared_bits;
};

static void release_terms(void *object) {
    Terms *terms = object;
    names_release(&terms->test_keys);
    names_release(&terms->term_keys);
    VEC_EACH (index, &terms->indexes) names_release(&index->texts);
}

Terms *terms_new(Arena *arena, Properties *properties) {
    Terms *terms = ARENA_NEW(arena, Terms);
    *terms = (Terms){arena, properties};
    arena_defer(arena, release_terms, terms);
    return terms;
}

size_t terms_count(const Terms *terms) { return terms->count; }

static uint32_t add_test(Terms *terms, const Condition *condition, Buffer *key) {
    key->size = 0;
    condition_append_key(key, condition);
    uint32_t number = names_add(&terms->test_keys, buffer_str(key));
    if (number < terms->tests.count) return number;
    Test *test = ARENA_NEW(terms->arena, Test);
    *test = (Test){*condition, properties_want(terms->properties, condition->path, condition->reading)};
    ARENA_PUSH(terms->arena, &terms->tests, test);
    return number;
}

uint32_t terms_add(Terms *terms, const Condition *conditions, size_t count, bool shared) {
    AUTO(buffer) Buffer key = {0};
    AUTO(memory) uint32_t *tests = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) tests[i] = add_test(terms, &conditions[i], &key);
    uint32_t bit = (uint32_t)terms->count;
    if (shared) {
        uint32_t known = names_add(&terms->term_keys, (Str){(char *)tests, count * sizeof *tests});
        if (known < terms->shared_bits.count) return terms->shared_bits.items[known];
        ARENA_PUSH(terms->arena, &terms->shared_bits, bit);
    }
    for (size_t i = 0; i < count; i++) {
        Test *test = terms->tests.items[tests[i]];
        if (!test->terms.count || test->terms.items[test->terms.count - 1].index != bit / 64)
            ARENA_PUSH(terms->arena, &test->terms, (TermWord){bit / 64});
        test->terms.items[test->terms.count - 1].bits |= 1ULL << bit % 64;
    }
    terms->count++;
    return bit;
}

static inline size_t class_of(const Index *index, const Value *value) {
    if (!value->is_present) return CLASS_MISSING;
    if (index->is_text) {
        uint32_t text = names_find(&index->texts, value->text);
        return text == NO_NAME ? CLASS_OTHER : CLASS_FIRST + (size_t)text;
    }
    Number number = value->number;
    if (isnan(number)) return CLASS_OTHER;
    if (!index->numbers.count) return CLASS_FIRST;
    size_t place = 0;
    double rounded = (double)number;
    for (size_t rest = index->numbers.count; rest > 1; rest -= rest / 2)
        place = index->rounded[place + rest / 2] <= rounded ? place + rest / 2 : place;
    const Number *numbers = index->numbers.items;
    while (UNLIKELY(index->has_long_operands) && place && numbers[place] > number) place--;
    if (UNLIKELY(index->has_long_operands || rounded != number))
        return CLASS_FIRST + 2 * place + (numbers[place] <= number) + (numbers[place] < number);
    return CLASS_FIRST + 2 * place + (index->rounded[place] <= rounded) + (index->rounded[place] < rounded);
}

static size_t class_count(const Index *index) {
    return CLASS_FIRST + (index->is_text ? index->texts.count : 2 * index->numbers.count + 1);
}

static bool can_be_indexed(const Condition *condition) {
    if (condition->operand_count > INDEXED_OPERANDS_MAX) return false;
    if (reading_gives_text(condition->reading)) return condition->op == OP_IN || condition->op == OP_EXISTS;
    return condition->op <= OP_EXISTS;
}

/* Classes are in the order of their values, so a condition holds of them as it does of the values. */
static bool class_passes(const Condition *condition, const size_t *operands, size_t class) {
    if (class == CLASS_MISSING) return condition->if_missing;
    bool holds = false, is_ordered = class != CLASS_OTHER;
    switch (condition->op) {
    case OP_GT: holds = class > operands[0]; break;
    case OP_GTE: holds = class >= operands[0]; break;
    case OP_LT: holds = is_ordered && class < operands[0]; break;
    case OP_LTE: holds = is_ordered && class <= operands[0]; break;
    case OP_BETWEEN: holds = class >= operands[0] && class <= operands[1]; break;
    case OP_EXISTS: holds = true; break;
    default:
        for (size_t i = 0; i < condition->operand_count; i++) holds |= class == operands[i];
    }
    return holds != condition->negated;
}

/* A test's terms within one sheet. */
typedef struct Use {
    const Condition *condition;
    const TermWord *words, *words_end;
    size_t operands[INDEXED_OPERANDS_MAX]; /* Their classes. */
} Use;
typedef VEC(Use) Uses;

static Uses find_uses(const Index *index, size_t first_word) {
    Uses uses = {0};
    VEC_EACH (each, &index->tests) {
        const Test *test = *each;
        const TermWord *word = test->terms.items, *end = word + test->terms.count;
        while (word < end && word->index < first_word) word++;
        Use use = {&test->condition, word, word};
        while (use.words_end < end && use.words_end->index < first_word + SHEET_WORDS) use.words_end++;
        if (use.words == use.words_end) continue;
        for (size_t i = 0; i < test->condition.operand_count; i++) {
            Value operand = test->condition.operands[i];
            operand.is_present = true;
            use.operands[i] = class_of(index, &operand);
        }
        VEC_PUSH(&uses, use);
    }
    return uses;
}

static void fill_row(const Sheet *sheet, const Uses *uses, size_t class, uint64_t *row) {
    memset(row, 0xff, sheet->word_count * sizeof *row);
    VEC_EACH (use, uses) {
        if (class_passes(use->condition, use->operands, class)) continue;
        for (const TermWord *word = use->words; word < use->words_end; word++)
            row[word->index - sheet->first_word] &= ~word->bits;
    }
}

static bool add_sheet(Terms *terms, Index *index, size_t first_word, Error *err) {
    AUTO(vec) Uses uses = find_uses(index, first_word);
    if (!uses.count) return true;
    Sheet sheet = {first_word, MIN(words_for(terms->count) - first_word, (size_t)SHEET_WORDS)};
    size_t classes = class_count(index), row_bytes = sheet.word_count * sizeof(uint64_t);
    TRY(memory_admit(classes, sizeof(uint32_t) + row_bytes, err));
    AUTO(memory) bool *may_differ = NEW_ZEROED_ARRAY(bool, classes + 1); /* From the class before. */
    memset(may_differ, true, CLASS_FIRST + 1);
    VEC_EACH (use, &uses)
        for (size_t i = 0; i < use->condition->operand_count; i++)
            may_differ[use->operands[i]] = may_differ[use->operands[i] + 1] = true;
    AUTO(buffer) Buffer rows = {0};
    uint32_t *starts = ARENA_ARRAY(terms->arena, uint32_t, classes);
    for (size_t class = 0; class < classes; class ++) {
        if (may_differ[class]) {
            char *row = buffer_reserve(&rows, row_bytes);
            fill_row(&sheet, &uses, class, (uint64_t *)row);
            if (!class || memcmp(row, row - row_bytes, row_bytes) != 0) rows.size += row_bytes;
        }
        starts[class] = (uint32_t)((rows.size - row_bytes) / sizeof(uint64_t));
    }
    sheet.row_starts = starts;
    size_t slack = row_bytes < CACHE_LINE_BYTES ? 0 : CACHE_LINE_BYTES;
    char *room = arena_alloc(terms->arena, rows.size + slack);
    sheet.rows = memcpy(room + (slack ? -(uintptr_t)room % slack : 0), rows.data, rows.size);
    ARENA_PUSH(terms->arena, &index->sheets, sheet);
    return true;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(Number *)a > *(Number *)b) - (*(Number *)a < *(Number *)b);
}

static bool build_index(Terms *terms, Index *index, Error *err) {
    VEC_EACH (test, &index->tests) {
        const Condition *condition = &(*test)->condition;
        for (size_t i = 0; i < condition->operand_count; i++) {
            if (index->is_text)
                names_add(&index->texts, condition->operands[i].text);
            else
                ARENA_PUSH(terms->arena, &index->numbers, condition->operands[i].number);
        }
    }
    Number *numbers = index->numbers.items;
    if (numbers) qsort(numbers, index->numbers.count, sizeof *numbers, compare_numbers);
    size_t kept = 0;
    VEC_EACH (number, &index->numbers)
        if (!kept || numbers[kept - 1] != *number) numbers[kept++] = *number;
    index->numbers.count = kept;
    double *rounded = ARENA_ARRAY(terms->arena, double, kept + 1);
    for (size_t i = 0; i < kept; i++) index->has_long_operands |= (rounded[i] = (double)numbers[i]) != numbers[i];
    index->rounded = rounded;
    for (size_t word = 0; word < words_for(terms->count); word += SHEET_WORDS) TRY(add_sheet(terms, index, word, err));
    return true;
}

bool terms_finish(Terms *terms, Error *err) {
    AUTO(names) Names indexed = {0};
    VEC_EACH (each, &terms->tests) {
        const Test *test = *each;
        if (!can_be_indexed(&test->condition)) {
            ARENA_PUSH(terms->arena, &terms->leftovers, test);
            continue;
        }
        uint32_t index = names_add(&indexed, (Str){(char *)&test->property, sizeof test->property});
        if (index == terms->indexes.count)
            ARENA_PUSH(terms->arena, &terms->indexes,
                       (Index){test->property, reading_gives_text(test->condition.reading)});
        ARENA_PUSH(terms->arena, &terms->indexes.items[index].tests, test);
    }
    names_release(&terms->test_keys);
    names_release(&terms->term_keys);
    VEC_EACH (index, &terms->indexes) TRY(build_index(terms, index, err));
    return true;
}

TEMPLATE void and_words(uint64_t *restrict out, const uint64_t *restrict row, size_t count) {
    typedef uint64_t Words __attribute__((vector_size(32), aligned(8)));
    size_t i = 0;
    for (; i + 4 <= count; i += 4) *(Words *)(out + i) &= *(const Words *)(row + i);
    for (; i < count; i++) out[i] &= row[i];
}

/* With thousands of terms the rows do not fit the cache, so all are asked for before the first is used. */
KERNEL void apply_indexes(const Terms *terms, const Value *values, uint64_t *out) {
    VEC_EACH (index, &terms->indexes) {
        size_t class = class_of(index, &values[index->property]);
        VEC_EACH (sheet, &index->sheets) {
            sheet->chosen_row = sheet->rows + sheet->row_starts[class];
            __builtin_prefetch(sheet->chosen_row);
            __builtin_prefetch(sheet->chosen_row + sheet->word_count - 1);
        }
    }
    VEC_EACH (index, &terms->indexes)
        VEC_EACH (sheet, &index->sheets) and_words(out + sheet->first_word, sheet->chosen_row, sheet->word_count);
}

void terms_evaluate(const Terms *terms, const Value *values, uint64_t *out) {
    memset(out, 0xff, terms->count / 64 * sizeof *out);
    if (terms->count % 64) out[terms->count / 64] = (1ULL << terms->count % 64) - 1;
    apply_indexes(terms, values, out);
    VEC_EACH (each, &terms->leftovers) {
        const Test *test = *each;
        const TermWord *word = test->terms.items, *end = word + test->terms.count;
        while (word < end && !(out[word->index] & word->bits)) word++;
        int64_t unused_ns = NEVER;
        if (word == end || condition_passes(&test->condition, &values[test->property], 0, &unused_ns)) continue;
        for (; word < end; word++) out[word->index] &= ~word->bits;
    }
}
