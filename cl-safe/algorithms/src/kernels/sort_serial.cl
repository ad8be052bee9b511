// A pass of the radix sort for a CPU, on which each work item has a long run of keys to itself.

// Equal digits in a row would wait for one counter, so the keys take turns at several.
#define COPIES 4

KERNEL void count_digits(PASS_PARAMETERS) {
    global const Key *keys = keys_in;
    uint counters[COPIES][RADIX] = {{0}};
    ulong i = RUN_START, end = RUN_END;
    for (; i + COPIES <= end; i += COPIES) {
        UNROLLED_FOR(copy, COPIES) counters[copy][digit_of(total_order(keys[i + copy]), pass)]++;
    }
    for (; i < end; i++) counters[0][digit_of(total_order(keys[i]), pass)]++;
    for (uint digit = 0; digit < RADIX; digit++) {
        uint count = 0;
        UNROLLED_FOR(copy, COPIES) count += counters[copy][digit];
        COUNTS_OF_RUN(get_group_id(0))[digit] = count;
    }
}

// Writing to 256 places in turn is more than a core's caches and address translations can follow.
// So the keys of each digit wait in local memory, and leave KEYS at a time.
typedef struct {
    Key keys[KEYS];
#ifdef STAGES_PAYLOAD
    Payload values[KEYS];
#endif
} Batch;

// This stops the build if the host has not reserved enough.
typedef char BatchesFit[RADIX * sizeof(Batch) <= SHARED_BYTES ? 1 : -1];

INLINE void flush(local const Batch *batch, uint len, Index to, ulong n, global Key *keys,
                  global Payload *values) {
    // The counts can be wrong only if an earlier launch has failed.
    if (to > n - len) return;
    for (uint k = 0; k < len; k++) (keys + to)[k] = batch->keys[k];
#ifdef STAGES_PAYLOAD
    for (uint k = 0; k < len; k++) (values + to)[k] = batch->values[k];
#endif
}

KERNEL void move_keys(PASS_PARAMETERS, local ulong *memory) {
    local Batch *batches = (local Batch *)memory;
    Index next[RADIX], before = 0;
    uint waiting[RADIX] = {0};
    for (uint place = 0; place < RADIX; place++) {
        uint digit = place ^ flip;
        next[digit] = before + COUNTS_OF_RUN(get_group_id(0))[digit];
        before += ((global Index *)counts)[digit];
    }
    for (ulong i = RUN_START, end = RUN_END; i < end; i++) {
        Key key = ((global const Key *)keys_in)[i];
        uint digit = digit_of(total_order(key), pass), slot = waiting[digit];
        batches[digit].keys[slot] = key;
#if defined(STAGES_PAYLOAD)
        batches[digit].values[slot] = ((global const Payload *)values_in)[i];
#elif defined(PAYLOAD_WORDS)
        Index to = next[digit] + slot;
        if (to < n) ((global Payload *)values_out)[to] = ((global const Payload *)values_in)[i];
#endif
        waiting[digit] = (slot + 1) % KEYS;
        if (slot == KEYS - 1) {
            flush(batches + digit, KEYS, next[digit], n, keys_out, values_out);
            next[digit] += KEYS;
        }
    }
    for (uint digit = 0; digit < RADIX; digit++) {
        flush(batches + digit, waiting[digit], next[digit], n, keys_out, values_out);
    }
}
