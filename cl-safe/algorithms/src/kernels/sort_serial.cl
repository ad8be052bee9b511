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
// So the keys of each digit collect in local memory, and leave BATCH at a time.
INLINE void flush(uint len, Index to, local const Key *keys, local const void *values,
                  ulong n, global Key *restrict keys_out, global Payload *restrict values_out) {
    // Counts can be wrong only if an earlier launch has failed.
    if (to > n - len) return;
    for (uint k = 0; k < len; k++) (keys_out + to)[k] = keys[k];
#ifdef STAGES_PAYLOAD
    for (uint k = 0; k < len; k++) (values_out + to)[k] = ((local const Payload *)values)[k];
#endif
}

KERNEL void move_keys(PASS_PARAMETERS) {
    local Key keys[RADIX][BATCH];
#ifdef STAGES_PAYLOAD
    local Payload values[RADIX][BATCH];
#else
    // Nothing uses this.
    local uchar values[RADIX][1];
#endif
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
        keys[digit][slot] = key;
#if defined(STAGES_PAYLOAD)
        values[digit][slot] = ((global const Payload *)values_in)[i];
#elif defined(PAYLOAD_WORDS)
        if (next[digit] + slot < n) ((global Payload *)values_out)[next[digit] + slot] = ((global const Payload *)values_in)[i];
#endif
        waiting[digit] = (slot + 1) % BATCH;
        if (slot == BATCH - 1) {
            flush(BATCH, next[digit], keys[digit], values[digit], n, keys_out, values_out);
            next[digit] += BATCH;
        }
    }
    for (uint digit = 0; digit < RADIX; digit++) {
        flush(waiting[digit], next[digit], keys[digit], values[digit], n, keys_out, values_out);
    }
}
