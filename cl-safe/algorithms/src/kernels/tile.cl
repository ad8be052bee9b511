// Reads and writes a tile, which is the elements that a work-group handles at once.
//
// A tile has ROWS rows. In each row, each work item has a chunk of WIDTH consecutive elements, so
// that a row is one wide and contiguous access. A group handles a run of `run` consecutive elements,
// which is a whole number of tiles.
//
// The host lists the fields that are read and written element by element as EACH_INPUT and
// EACH_OUTPUT. A buffer of numbers has one field, whose stride is 1. All the buffers and the host's
// numbers are CAPTURED_PARAMETERS.

#define TILE (GROUP * ROWS * WIDTH)
#define OFFSET(row, k) ((row) * GROUP * WIDTH + ME * WIDTH + (k))
#define EACH_ELEMENT(row, k) UNROLLED_FOR(row, ROWS) UNROLLED_FOR(k, WIDTH)

#define FIXED_PARAMETERS ulong n, ulong run, uint epoch, uint call, global ulong *report, global ulong *scratch
// Oclgrind cannot run a function with `restrict` parameters that has been inlined.
#define KERNEL_PARAMETERS FIXED_PARAMETERS CAPTURED_PARAMETERS(restrict)
#define PARAMETERS , FIXED_PARAMETERS CAPTURED_PARAMETERS()
#define ARGUMENTS , n, run, epoch, call, report, scratch CAPTURED_ARGUMENTS
#define COMBINE_PARAMETERS PARAMETERS
#define COMBINE_ARGUMENTS ARGUMENTS

#define RUN_START (get_group_id(0) * run)
#define RUN_END min(n, RUN_START + run)
#define EACH_TILE(start) for (ulong start = RUN_START; start < RUN_END; start += TILE)
// The number of a tile's elements that exist.
#define LEN_OF_TILE(start) ((uint)min(n - (start), (ulong)TILE))

#define DECLARE_INPUT(type, name, pointer, stride) DECLARE_MEMBER(type, name)

// C has no empty structs.
typedef struct {
    EACH_INPUT(DECLARE_INPUT)
    long unused;
} Inputs;

typedef struct {
    EACH_OUTPUT_MEMBER(DECLARE_MEMBER)
} Outputs;

// What a reduction or a scan combines.
typedef struct {
    EACH_MEMBER(DECLARE_MEMBER)
} Value;

// The field of the element at `offset` in the tile at `start`.
#define FIELD(pointer, stride, offset) (pointer + start * stride)[(offset) * stride]

#define LOAD_FIELDS(type, name, pointer, stride) \
    UNROLLED_FOR(k, WIDTH) inputs[row][k].name = FIELD(pointer, stride, OFFSET(row, k));
#define STORE_FIELDS(type, name, pointer, stride) \
    UNROLLED_FOR(k, WIDTH) FIELD(pointer, stride, OFFSET(row, k)) = outputs[row][k].name;

// A CPU's compiler makes better vectors out of a plain loop.
#if GROUP == 1 || WIDTH == 1
#define CAN_USE_CHUNKS(each_field) true
#define LOAD_CHUNK LOAD_FIELDS
#define STORE_CHUNK STORE_FIELDS
#else
#define CHUNK(type)                \
    union {                        \
        PASTE(type, WIDTH) vector; \
        type elements[WIDTH];      \
    }
// A slice of shared virtual memory can start anywhere.
#define AND_IS_ALIGNED(type, name, pointer, stride) && (stride > 1 || (size_t)pointer % (sizeof(type) * WIDTH) == 0)
#define CAN_USE_CHUNKS(each_field) (true each_field(AND_IS_ALIGNED))
#define LOAD_CHUNK(type, name, pointer, stride)                                                         \
    if (stride == 1) {                                                                                  \
        CHUNK(type) chunk = {((global const PASTE(type, WIDTH) *)(pointer + start) + ME)[row * GROUP]}; \
        UNROLLED_FOR(k, WIDTH) inputs[row][k].name = chunk.elements[k];                                 \
    } else {                                                                                            \
        LOAD_FIELDS(type, name, pointer, stride)                                                        \
    }
#define STORE_CHUNK(type, name, pointer, stride)                                           \
    if (stride == 1) {                                                                     \
        CHUNK(type) chunk;                                                                 \
        UNROLLED_FOR(k, WIDTH) chunk.elements[k] = outputs[row][k].name;                   \
        ((global PASTE(type, WIDTH) *)(pointer + start) + ME)[row * GROUP] = chunk.vector; \
    } else {                                                                               \
        STORE_FIELDS(type, name, pointer, stride)                                          \
    }
#endif

#define LOAD_ELEMENT(type, name, pointer, stride) \
    inputs[row][k].name = OFFSET(row, k) < len ? FIELD(pointer, stride, OFFSET(row, k)) : 0;
#define STORE_ELEMENT(type, name, pointer, stride) \
    if (OFFSET(row, k) < len) FIELD(pointer, stride, OFFSET(row, k)) = outputs[row][k].name;

// For a single element: these have the variables `at` and `value`.
#define LOAD_ONE(type, name, pointer, stride) value.name = pointer[at * stride];
#define STORE_ONE(type, name, pointer, stride) pointer[at * stride] = value.name;

INLINE Inputs load_one(ulong at PARAMETERS) {
    Inputs value = {0};
    EACH_INPUT(LOAD_ONE)
    return value;
}

// Elements past the end are zeros. Expressions are evaluated for them too, but have no effect there.
INLINE void load_tile(ulong start, Inputs inputs[ROWS][WIDTH] PARAMETERS) {
    uint len = LEN_OF_TILE(start);
    EACH_ELEMENT(row, k) inputs[row][k].unused = 0;
    if (len == TILE && CAN_USE_CHUNKS(EACH_INPUT)) {
        UNROLLED_FOR(row, ROWS) { EACH_INPUT(LOAD_CHUNK) }
    } else {
        EACH_ELEMENT(row, k) { EACH_INPUT(LOAD_ELEMENT) }
    }
}

INLINE void store_tile(ulong start, Outputs outputs[ROWS][WIDTH] PARAMETERS) {
    uint len = LEN_OF_TILE(start);
    if (len == TILE && CAN_USE_CHUNKS(EACH_OUTPUT)) {
        UNROLLED_FOR(row, ROWS) { EACH_OUTPUT(STORE_CHUNK) }
    } else {
        EACH_ELEMENT(row, k) { EACH_OUTPUT(STORE_ELEMENT) }
    }
}

// The function `evaluate` for elements that are taken as they are.
#define TAKE_INPUT(type, name, pointer, stride) result.name = inputs.name;
#define EVALUATE_ROWS(Result)                                       \
    EVALUATION Result evaluate(ulong i, Inputs inputs PARAMETERS) { \
        Result result = {0};                                        \
        EACH_INPUT(TAKE_INPUT)                                      \
        return result;                                              \
    }

// Sets `items` to what the host's function `evaluate` gives for each element of a tile.
#define EVALUATE_TILE(start, items)                                                               \
    {                                                                                             \
        Inputs inputs[ROWS][WIDTH];                                                               \
        load_tile(start, inputs ARGUMENTS);                                                       \
        EACH_ELEMENT(row, k) items[row][k] = evaluate(start + OFFSET(row, k), inputs[row][k] ARGUMENTS); \
    }
