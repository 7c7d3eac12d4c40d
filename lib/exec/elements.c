/* Computing one element of a value on the host, from stored elements that are there or are cheap to fetch. */
#include "exec/elements.h"

#include <string.h>

#include "graph/arithmetic.h"

/* How many values the host looks at for one element, before it leaves the work to a kernel. */
#define MOST_VISITS 32

/* Each fetch is a wait. With more than this many, a launch and one wait are faster. */
#define MOST_FETCHES 3

/* The most inputs that an exact operation has. */
#define MOST_INPUTS 3

struct fetch {
    struct value *value;
    int64_t index;
    struct scalar element; /* 1 until it is fetched, so that the search can go on and find the others */
};

struct search {
    const struct properties *device;
    int visits_left;
    int fetch_count;
    int most_fetches; /* 0 unless the search is only to find out what to fetch */
    int guesses;      /* how often an element that is yet to be fetched has been used */
    struct fetch *fetches;
};

/* An element of a value. */
struct place {
    struct value *value;
    int64_t index;
};

static struct search new_search(const struct worker *worker)
{
    return (struct search){.device = &worker->context->target.device, .visits_left = MOST_VISITS};
}

/* As in kernels, any byte but 0 is true. */
static struct scalar load(clt_dtype dtype, const void *elements, int64_t index)
{
    struct scalar element = clt__scalar_load(dtype, (const char *)elements + index * clt__dtypes[dtype].size);
    if (dtype == CLT_BOOL)
        element.u64 = element.u64 != 0;
    return element;
}

static bool find_stored(struct search *search, struct place place, struct scalar *element)
{
    if (is_at_hand(place.value->buffer)) {
        *element = load(place.value->dtype, place.value->buffer->host, place.index);
        return true;
    }
    /* One fetch brings all of a small value. */
    bool any_serves = search->most_fetches > 0 && value_bytes(place.value) <= SMALL_COPY_BYTES;
    int at = 0;
    while (at < search->fetch_count && (search->fetches[at].value != place.value ||
                                        !(any_serves || search->fetches[at].index == place.index)))
        at++;
    if (at == search->fetch_count && at >= search->most_fetches)
        return false;
    if (at == search->fetch_count)
        search->fetches[search->fetch_count++] =
            (struct fetch){place.value, place.index, scalar_of(place.value->dtype, 1)};
    search->guesses += search->most_fetches > 0;
    *element = search->fetches[at].element;
    return true;
}

static bool find(struct search *search, struct place place, struct scalar *element);

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_VISITS deep */
static bool apply(struct search *search, enum operation op, int count, struct place *places,
                  struct scalar *result)
{
    struct scalar inputs[MOST_INPUTS];
    if (op == OP_GATHER && count == 2) {
        int guesses = search->guesses;
        if (!find(search, places[1], &inputs[0]) || search->guesses != guesses)
            return false;
        places[0].index += inputs[0].i64;
        if (places[0].index < 0 || places[0].index >= places[0].value->size)
            return false;
        op = OP_CAST;
        count = 1;
    }
    for (int i = 0; i < count; i++)
        if (!find(search, places[i], &inputs[i]))
            return false;
    return count > 0 && clt__compute_exactly(search->device, op, inputs, result);
}

static bool is_candidate(enum operation op, int count)
{
    return has_trait((int)op, TRAIT_ELEMENTWISE | TRAIT_GATHERS) && op != OP_CUSTOM && count <= MOST_INPUTS;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_VISITS deep */
static bool find(struct search *search, struct place place, struct scalar *element)
{
    const struct recipe *recipe = place.value->recipe;
    if (search->visits_left-- <= 0)
        return false;
    if (!recipe)
        return find_stored(search, place, element);
    if (recipe->op == OP_CONSTANT || recipe->op == OP_IOTA) {
        *element =
            recipe->op == OP_IOTA ? (struct scalar){.dtype = CLT_I64, .i64 = place.index} : recipe->constant;
        return true;
    }
    if (!is_candidate(recipe->op, recipe->input_count))
        return false;
    struct place inputs[MOST_INPUTS] = {0};
    for (int i = 0; i < recipe->input_count; i++)
        inputs[i] = (struct place){recipe->inputs[i].value, recipe->inputs[i].offset};
    for (int axis = recipe->rank - 1; axis >= 0; place.index /= recipe->shape[axis--])
        for (int i = 0; i < recipe->input_count; i++)
            inputs[i].index += place.index % recipe->shape[axis] * recipe->inputs[i].strides[axis];
    element->dtype = place.value->dtype;
    return apply(search, recipe->op, recipe->input_count, inputs, element);
}

static struct place place_of(const struct operand *operand)
{
    return (struct place){operand->value, operand->view.offset};
}

bool clt__element_at_hand(const struct worker *worker, const struct operand *operand, struct scalar *element)
{
    struct search search = new_search(worker);
    return may_work_on_host(worker) && find(&search, place_of(operand), element);
}

bool clt__compute_at_hand(const struct worker *worker, enum operation op, int count,
                          const struct operand *operands, struct scalar *result)
{
    if (!may_work_on_host(worker) || !is_candidate(op, count))
        return false;
    struct search search = new_search(worker);
    struct place places[MOST_INPUTS] = {0};
    for (int i = 0; i < count; i++)
        places[i] = place_of(&operands[i]);
    return apply(&search, op, count, places, result);
}

/* What a capture has recorded is left to that capture. */
static bool may_store(const struct value *value)
{
    return !value->buffer && value->size == 1 && !value->origin.capture;
}

static bool store(struct worker *worker, struct value *value, const struct scalar *element)
{
    struct context *context = worker->context;
    struct buffer *buffer = clt__buffer_on_host(&context->driver, (size_t)value_bytes(value), &worker->error);
    if (!buffer)
        return false;
    memcpy(buffer->host, element->bytes, buffer->bytes);
    clt__value_store(&context->graph, value, buffer);
    return true;
}

bool clt__store_at_hand(struct worker *worker, struct value *value)
{
    struct search search = new_search(worker);
    struct scalar element;
    return !may_store(value) || !may_work_on_host(worker) ||
           !find(&search, (struct place){value, 0}, &element) || store(worker, value, &element);
}

/* Reading lets other threads in, so all the values get a reference first. */
static bool fetch_all(struct worker *worker, int count, struct fetch *fetches)
{
    for (int i = 0; i < count; i++)
        value_retain(fetches[i].value);
    bool sound = true;
    for (int i = 0; sound && i < count; i++) {
        struct operand source = {fetches[i].value, {.offset = fetches[i].index}};
        struct scalar raw;
        sound = clt__read_operand(worker, &source, raw.bytes, READ_AT_ONCE);
        if (sound)
            fetches[i].element = load(source.value->dtype, raw.bytes, 0);
    }
    return sound;
}

bool clt__fetch_element(struct worker *worker, const struct operand *operand, struct scalar *element)
{
    struct fetch fetches[MOST_FETCHES];
    struct search search = new_search(worker);
    search.fetches = fetches;
    search.most_fetches = MOST_FETCHES;
    if (!may_work_on_host(worker) || !find(&search, place_of(operand), element))
        return false;
    search.visits_left = MOST_VISITS;
    search.most_fetches = 0;
    bool found = !search.fetch_count || (fetch_all(worker, search.fetch_count, fetches) &&
                                         find(&search, place_of(operand), element));
    for (int i = 0; i < search.fetch_count; i++)
        clt__value_release(&worker->context->graph, fetches[i].value);
    /* While it is pending, it would make a write to what it has read take a kernel. */
    struct value *value = operand->value;
    return found && (!may_store(value) || value->recipe->op == OP_CONSTANT || store(worker, value, element));
}
