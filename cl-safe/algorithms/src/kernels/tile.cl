// Reads and writes a tile, which is the elements that a work-group handles at once.
//
// A tile has ROWS rows. In each row, each work item has a chunk of WIDTH consecutive elements, so
// that a row is one wide and contiguous access. A group handles a run of `run` consecutive elements,
// which is a whole number of tiles.
//
// The host lists the buffers that are read and written element by element as EACH_INPUT and
// EACH_OUTPUT. Those, its other buffers and its numbers are CAPTURED_PARAMETERS.

#define TILE (GROUP * ROWS * WIDTH)
#define OFFSET(row, k) ((row) * GROUP * WIDTH + ME * WIDTH + (k))
#define EACH_ELEMENT(row, k) UNROLLED_FOR(row, ROWS) UNROLLED_FOR(k, WIDTH)

#define FIXED_PARAMETERS ulong n, ulong run, uint epoch, global ulong *report, global ulong *scratch
// Oclgrind cannot run a function with `restrict` parameters that has been inlined.
#define KERNEL_PARAMETERS FIXED_PARAMETERS CAPTURED_PARAMETERS(restrict)
#define PARAMETERS , FIXED_PARAMETERS CAPTURED_PARAMETERS()
#define ARGUMENTS , n, run, epoch, report, scratch CAPTURED_ARGUMENTS
#define COMBINE_PARAMETERS PARAMETERS
#define COMBINE_ARGUMENTS ARGUMENTS

#define RUN_START (get_group_id(0) * run)
#define RUN_END min(n, RUN_START + run)
#define EACH_TILE(start) for (ulong start = RUN_START; start < RUN_END; start += TILE)
// The number of a tile's elements that exist.
#define LEN_OF_TILE(start) ((uint)min(n - (start), (ulong)TILE))

// C has no empty structs.
typedef struct {
    EACH_INPUT(DECLARE_MEMBER)
    long unused;
} Inputs;

typedef struct {
#ifdef HAS_OUTPUTS
    EACH_OUTPUT(DECLARE_MEMBER)
#else
    long unused;
#endif
} Outputs;

// What a reduction or a scan combines.
typedef struct {
    EACH_MEMBER(DECLARE_MEMBER)
} Value;

#define CHUNK(type)                \
    union {                        \
        PASTE(type, WIDTH) vector; \
        type elements[WIDTH];      \
    }
// A slice of shared virtual memory can start anywhere.
#define AND_IS_ALIGNED(type, name) && (size_t)name % (sizeof(type) * WIDTH) == 0

// A CPU's compiler makes better vectors out of a plain loop.
#if GROUP == 1
#define CAN_USE_CHUNKS(each_buffer) true
#define LOAD_CHUNK(type, name) UNROLLED_FOR(k, WIDTH) inputs[row][k].name = (name + start)[OFFSET(row, k)];
#define STORE_CHUNK(type, name) UNROLLED_FOR(k, WIDTH) (name + start)[OFFSET(row, k)] = outputs[row][k].name;
#else
#define CAN_USE_CHUNKS(each_buffer) (true each_buffer(AND_IS_ALIGNED))
#define LOAD_CHUNK(type, name)                                                                   \
    {                                                                                            \
        CHUNK(type) chunk = {((global const PASTE(type, WIDTH) *)(name + start) + ME)[row * GROUP]}; \
        UNROLLED_FOR(k, WIDTH) inputs[row][k].name = chunk.elements[k];                          \
    }
#define STORE_CHUNK(type, name)                                                          \
    {                                                                                    \
        CHUNK(type) chunk;                                                               \
        UNROLLED_FOR(k, WIDTH) chunk.elements[k] = outputs[row][k].name;                 \
        ((global PASTE(type, WIDTH) *)(name + start) + ME)[row * GROUP] = chunk.vector;  \
    }
#endif

#define LOAD_ELEMENT(type, name) inputs[row][k].name = OFFSET(row, k) < len ? (name + start)[OFFSET(row, k)] : 0;
#define STORE_ELEMENT(type, name) if (OFFSET(row, k) < len) (name + start)[OFFSET(row, k)] = outputs[row][k].name;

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

// Sets `items` to what the host's function `evaluate` gives for each element of a tile.
#define EVALUATE_TILE(start, items)                                                               \
    {                                                                                             \
        Inputs inputs[ROWS][WIDTH];                                                               \
        load_tile(start, inputs ARGUMENTS);                                                       \
        EACH_ELEMENT(row, k) items[row][k] = evaluate(start + OFFSET(row, k), inputs[row][k] ARGUMENTS); \
    }
