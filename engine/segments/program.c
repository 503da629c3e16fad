#include "engine/segments/program.h"

enum { SEGMENTS_MAX = 1 << 20 };

typedef struct Compiler {
    Program *program;
    const TimeZone *zone;
    uint32_t compound;  /* The one in hand. */
    Selector *selector; /* While its `where` is in hand. */
} Compiler;

typedef struct Conjunct {
    const Rule *rule;
    bool negated;
} Conjunct;

typedef struct Conjunction {
    VEC(Condition) conditions;
    VEC(Conjunct) others;
} Conjunction;

static void conjunction_release(Conjunction *conjunction) {
    vec_release(&conjunction->conditions);
    vec_release(&conjunction->others);
}

static bool is_disjunction(const Rule *rule) { return rule->kind == RULE_ANY && rule->min == 1; }

/* Flattens what must all hold. By De Morgan's law that includes the children of a negated `any`. */
static void gather(Conjunction *into, const Rule *rule, bool negated) {
    if (rule->kind == RULE_NOT) {
        gather(into, rule->children.items[0], !negated);
    } else if (negated ? is_disjunction(rule) : rule->kind == RULE_ALL) {
        VEC_EACH (child, &rule->children) gather(into, *child, negated);
    } else if (rule->kind == RULE_PROP && !condition_is_timed(&rule->condition)) {
        Condition condition = rule->condition;
        condition.negated ^= negated;
        condition.if_missing ^= negated;
        VEC_PUSH(&into->conditions, condition);
    } else {
        VEC_PUSH(&into->others, (Conjunct){rule, negated});
    }
}

static void depend_on(const Compiler *compiler, Dependents *input) {
    if (!input->count || input->items[input->count - 1] != compiler->compound)
        ARENA_PUSH(compiler->program->arena, input, compiler->compound);
}

static RecordLayout *layout_in_hand(const Compiler *compiler) {
    Program *program = compiler->program;
    return compiler->selector ? &program->streams.items[compiler->selector->stream].layout : &program->profile;
}

static Formula compile_term(Compiler *compiler, const Conjunction *conjunction) {
    Program *program = compiler->program;
    uint32_t term =
        terms_add(layout_in_hand(compiler)->terms, conjunction->conditions.items, conjunction->conditions.count, true);
    if (!compiler->selector) {
        if (term == program->term_dependents.count)
            ARENA_PUSH(program->arena, &program->term_dependents, (Dependents){0});
        depend_on(compiler, &program->term_dependents.items[term]);
    }
    return (Formula){FORMULA_TERM, .index = term};
}

static Formula compile_window(Compiler *compiler, const Condition *condition) {
    Program *program = compiler->program;
    if (compiler->selector)
        compiler->selector->is_timed = true;
    else
        depend_on(compiler, &program->timed);
    uint32_t field = record_layout_add_property(layout_in_hand(compiler), program->arena, FIELD_NUMBER, condition);
    return (Formula){FORMULA_WINDOW, .index = field, .condition = condition};
}

static Formula compile(Compiler *compiler, const Rule *rule, bool negated);

static uint32_t add_stream(Compiler *compiler, Str event, Window window) {
    Program *program = compiler->program;
    uint32_t number = names_add(&program->stream_names, event);
    if (number == program->streams.count)
        ARENA_PUSH(program->arena, &program->streams,
                   (Stream){record_layout_new(program->arena, compiler->zone), .fixed_start = {NEVER},
                            .moving_start = {NEVER}});
    Stream *stream = &program->streams.items[number];
    Bound *start = window.from.is_offset ? &stream->moving_start : &stream->fixed_start;
    if (window.from.ns < start->ns) *start = window.from;
    return number;
}

static uint32_t add_field(RecordLayout *layout, Arena *arena, const Rule *rule) {
    const Condition *condition = &rule->condition;
    if (rule->same.count) return record_layout_add_hash(layout, arena, rule->same.items, rule->same.count);
    if (!condition->path.data) return NO_FIELD;
    if (rule->aggregation <= AGG_UNIQ) return record_layout_add_hash(layout, arena, &condition->path, 1);
    return record_layout_add_property(layout, arena,
                                      reading_gives_text(condition->reading) ? FIELD_VERDICT : FIELD_NUMBER, condition);
}

static bool only_gains(const Rule *rule, const Step *step) {
    const Condition *test = &rule->condition;
    if (rule->kind == RULE_SEQUENCE) {
        VEC_EACH (other, &rule->steps) TRY(!other->is_absent || !str_equal(other->event, step->event));
        return true;
    }
    bool only_rises = rule->aggregation <= AGG_UNIQ || (rule->aggregation == AGG_MAX && !test->if_missing);
    return only_rises && !test->negated && (test->op == OP_GT || test->op == OP_GTE);
}

static void add_fact(Compiler *compiler, const Rule *rule) {
    Program *program = compiler->program;
    uint32_t number = (uint32_t)program->facts.count;
    Fact fact = {rule, ARENA_ARRAY(program->arena, Selector, rule->steps.count + 1)};
    for (size_t i = 0; i < rule->steps.count; i++) {
        const Step *step = &rule->steps.items[i];
        Selector *selector = compiler->selector = &fact.selectors[i];
        *selector = (Selector){.stream = add_stream(compiler, step->event, rule->window), .fact = number};
        if (step->where) selector->where = compile(compiler, step->where, false);
        Stream *stream = &program->streams.items[selector->stream];
        selector->field = add_field(&stream->layout, program->arena, rule);
        selector->place = (uint32_t)stream->selectors.count;
        ARENA_PUSH(program->arena, &stream->selectors, selector);
        selector->only_gains = !selector->is_timed && only_gains(rule, step);
        selector->from = rule->window.from;
    }
    compiler->selector = NULL;
    if (rule->kind == RULE_BUCKET) ARENA_PUSH(program->arena, &program->buckets, number);
    ARENA_PUSH(program->arena, &program->facts, fact);
}

static Str fact_key(Program *program, const Rule *rule) {
    program->scratch.size = 0;
    buffer_append_str(&program->scratch, rule->json);
    buffer_append_str(&program->scratch, rule->name);
    return buffer_str(&program->scratch);
}

const Fact *program_fact(Program *program, const Rule *rule) {
    return &program->facts.items[names_find(&program->fact_keys, fact_key(program, rule))];
}

static Formula compile_fact(Compiler *compiler, const Rule *rule) {
    Program *program = compiler->program;
    uint32_t fact = names_add(&program->fact_keys, fact_key(program, rule));
    if (fact == program->facts.count) add_fact(compiler, rule);
    depend_on(compiler, &program->facts.items[fact].dependents);
    return (Formula){FORMULA_FACT, .index = fact};
}

static Formula compile_reference(Compiler *compiler, Str label) {
    Segment *segment = (Segment *)program_segment(compiler->program, label);
    if (!segment || !segment->rule) return (Formula){FORMULA_AT_LEAST, .index = 1};
    depend_on(compiler, &segment->dependents);
    if (segment->is_plain) bit_set(compiler->program->referenced_plain, segment->bit);
    return (Formula){FORMULA_SEGMENT, .index = segment->bit};
}

static Formula compile_count(Compiler *compiler, const Rule *rule) {
    Formula *children = ARENA_ARRAY(compiler->program->arena, Formula, rule->children.count + 1);
    for (size_t i = 0; i < rule->children.count; i++) children[i] = compile(compiler, rule->children.items[i], false);
    return (Formula){FORMULA_AT_LEAST, false, (uint32_t)rule->min, (uint32_t)rule->children.count, {children}};
}

static Formula compile_conjunct(Compiler *compiler, Conjunct conjunct) {
    const Rule *rule = conjunct.rule;
    bool is_complement = rule->kind == RULE_ALL || is_disjunction(rule); /* Its negation is a conjunction. */
    Formula formula = is_complement                ? compile(compiler, rule, !conjunct.negated)
                      : rule->kind == RULE_ANY     ? compile_count(compiler, rule)
                      : rule->kind == RULE_PROP    ? compile_window(compiler, &rule->condition)
                      : rule->kind == RULE_SEGMENT ? compile_reference(compiler, rule->name)
                                                   : compile_fact(compiler, rule);
    formula.negated ^= is_complement || conjunct.negated;
    return formula;
}

static Formula compile(Compiler *compiler, const Rule *rule, bool negated) {
    AUTO(conjunction) Conjunction conjunction = {0};
    gather(&conjunction, rule, negated);
    Formula *children = ARENA_ARRAY(compiler->program->arena, Formula, conjunction.others.count + 1);
    uint32_t count = 0;
    if (conjunction.conditions.count) children[count++] = compile_term(compiler, &conjunction);
    VEC_EACH (other, &conjunction.others) children[count++] = compile_conjunct(compiler, *other);
    return count == 1 ? children[0] : (Formula){FORMULA_AT_LEAST, false, count, count, {children}};
}

/* ---- Segments ---- */

const Segment *program_segment(const Program *program, Str label) {
    uint32_t number = names_find(&program->labels, label);
    return number == NO_NAME ? NULL : &program->segments.items[number];
}

static void set_problem(Program *program, Segment *segment, Error *problem) {
    error_prepend(problem, "segment %s", excerpt(segment->criterion->label).text);
    segment->problem = arena_copy(program->arena, problem, sizeof *problem);
    segment->rule = NULL;
}

static Str keep(Arena *arena, Str text) { return (Str){arena_text(arena, text), text.size}; }

static bool add_segment(Program *program, const Criterion *given, const RuleOptions *options, Error *err) {
    Arena *arena = program->arena;
    Criterion *own = ARENA_NEW(arena, Criterion);
    *own =
        (Criterion){keep(arena, given->id), keep(arena, given->label), keep(arena, given->rule), .hash = given->hash};
    VEC_EACH (filter, &given->filters)
        ARENA_PUSH(arena, &own->filters,
                   (Filter){keep(arena, filter->path), keep(arena, filter->op), keep(arena, filter->value),
                            keep(arena, filter->type)});
    Segment segment = {own, .bit = NO_NAME};
    if (!rule_parse(own, options, &segment.rule, &segment.references, err)) {
        TRY(!error_is_environmental(err));
        set_problem(program, &segment, err);
    }
    if (names_add(&program->labels, own->label) == program->segments.count)
        ARENA_PUSH(arena, &program->segments, segment);
    return memory_admit(0, 0, err);
}

static void compile_if_plain(Program *program, Segment *segment) {
    AUTO(conjunction) Conjunction conjunction = {0};
    gather(&conjunction, segment->rule, false);
    segment->is_plain = !conjunction.others.count;
    if (segment->is_plain)
        segment->bit = terms_add(program->plain, conjunction.conditions.items, conjunction.conditions.count, false);
}

typedef struct Visit {
    Segment *segment;
    size_t next_reference;
} Visit;

/* Compiles a segment after those that it names. Chains may be long, so the walk keeps its own stack. */
static void compile_in_order(Compiler *compiler, Segment *root, bool *is_open) {
    Program *program = compiler->program;
    AUTO(vec) VEC(Visit) stack = {0};
    VEC_PUSH(&stack, (Visit){root});
    while (stack.count) {
        Visit *visit = &stack.items[stack.count - 1];
        Segment *segment = visit->segment;
        bool is_pending = segment->rule && segment->bit == NO_NAME;
        is_open[segment - program->segments.items] = is_pending && visit->next_reference < segment->references.count;
        if (is_open[segment - program->segments.items]) {
            Segment *named = (Segment *)program_segment(program, segment->references.items[visit->next_reference++]);
            Error cycle;
            if (named && is_open[named - program->segments.items]) {
                error_set(&cycle, ERR_BAD_ARGUMENTS, "it is in a cycle with %s", excerpt(named->criterion->label).text);
                set_problem(program, segment, &cycle);
            } else if (named) {
                VEC_PUSH(&stack, (Visit){named});
            }
            continue;
        }
        stack.count--;
        if (!is_pending) continue;
        compiler->compound = (uint32_t)program->compounds.count;
        segment->bit = (uint32_t)program->plain_words * 64 + compiler->compound;
        ARENA_PUSH(program->arena, &program->compounds, compile(compiler, segment->rule, false));
    }
}

static bool finish(Program *program, Error *err) {
    Arena *arena = program->arena;
    TRY(terms_finish(program->plain, err) && record_layout_finish(&program->profile, err));
    size_t record_words = program->profile.words;
    VEC_EACH (stream, &program->streams) {
        TRY(record_layout_finish(&stream->layout, err));
        record_words = MAX(record_words, stream->layout.words);
    }
    size_t words = program->verdict_words = program->plain_words + words_for(program->compounds.count);
    program->before = ARENA_ARRAY(arena, uint64_t, 3 * words + record_words);
    program->after = program->before + words;
    program->stale = program->after + words;
    program->record = program->stale + words;
    program->number_of_bit = ARENA_ARRAY(arena, uint32_t, words * 64 + 1);
    program->segment_of_bit = ARENA_ARRAY(arena, const Segment *, words * 64 + 1);
    VEC_EACH (segment, &program->segments) {
        if (segment->rule) program->segment_of_bit[segment->bit] = segment;
        VEC_EACH (label, &segment->references) {
            Segment *named = (Segment *)program_segment(program, *label);
            if (named) named->is_referenced = true;
        }
    }
    return true;
}

uint64_t criteria_hash(const Criteria *criteria) {
    uint64_t hash = 0;
    VEC_EACH (criterion, criteria) hash = hash_combine(hash, criterion->hash);
    return hash;
}

bool program_compile(const Criteria *criteria, RuleOptions options, Program **out, Error *err) {
    if (criteria->count > SEGMENTS_MAX)
        return FAIL(err, ERR_MEMORY_LIMIT_EXCEEDED, "a tenant has over %d segments", SEGMENTS_MAX);
    AUTO(program) Program *program = NEW(Program);
    Arena *arena = options.arena = arena_new();
    *program = (Program){arena, criteria_hash(criteria), .profile = record_layout_new(arena, options.zone)};
    program->plain = terms_new(arena, program->profile.properties);
    VEC_EACH (criterion, criteria) TRY(add_segment(program, criterion, &options, err));
    VEC_EACH (segment, &program->segments)
        if (segment->rule) compile_if_plain(program, segment);
    program->plain_words = words_for(terms_count(program->plain));
    program->referenced_plain = ARENA_ARRAY(arena, uint64_t, program->plain_words + 1);
    Compiler compiler = {program, options.zone};
    AUTO(memory) bool *is_open = NEW_ZEROED_ARRAY(bool, program->segments.count);
    VEC_EACH (segment, &program->segments)
        if (!segment->is_plain) compile_in_order(&compiler, segment, is_open);
    TRY(finish(program, err));
    *out = TAKE(program);
    return true;
}

void program_release(Program **program) {
    Program *dying = TAKE(*program);
    if (!dying) return;
    names_release(&dying->labels);
    names_release(&dying->fact_keys);
    names_release(&dying->stream_names);
    buffer_release(&dying->scratch);
    arena_release(&dying->arena);
    memory_free(dying);
}

bool program_check(const Program *program, Error *err) {
    VEC_EACH (segment, &program->segments) {
        if (segment->problem) *err = *segment->problem;
        TRY(!segment->problem);
    }
    return true;
}
