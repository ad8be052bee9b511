// Gives each element the total up to it, or with EXCLUSIVE, the total before it. With KEEP_KEY, it
// writes only each segment's total and key, next to those of the other segments.

#define TAKE_MEMBER(type, name, pointer, stride) outputs.name = total.name;

INLINE Outputs emit(ulong i, Value exclusive, Value inclusive PARAMETERS) {
    Outputs outputs = {0};
#ifdef KEEP_KEY
    // The count of starts goes up by at most one for each element, so each segment has a place of its
    // own, which is below `n`. Where a segment starts, `exclusive` is the total of the one before it.
    if (i < n && exclusive.STARTS != inclusive.STARTS) {
        KEEP_KEY(exclusive.STARTS, i);
        if (exclusive.STARTS > 0) store_total(exclusive.STARTS - 1, exclusive ARGUMENTS);
    }
    if (i == n - 1 && inclusive.STARTS > 0) store_total(inclusive.STARTS - 1, inclusive ARGUMENTS);
#else
#ifdef EXCLUSIVE
#ifdef STARTS
    if (exclusive.STARTS != inclusive.STARTS) exclusive = IDENTITY;
#endif
    Value total = after_start(exclusive ARGUMENTS);
#else
    Value total = after_start(inclusive ARGUMENTS);
#endif
    EACH_OUTPUT(TAKE_MEMBER)
#endif
    return outputs;
}

INLINE Value scan_tile(ulong start, Value carried, local Prefix *shared PARAMETERS) {
    Value items[ROWS][WIDTH], chunks[ROWS];
    evaluate_padded(start, items ARGUMENTS);
    UNROLLED_FOR(row, ROWS) {
        UNROLLED_FOR(k, WIDTH - 1) items[row][k + 1] = COMBINE(items[row][k], items[row][k + 1]);
        chunks[row] = items[row][WIDTH - 1];
    }
    Value total = scan_chunks(chunks, &shared->tile ARGUMENTS);
    announce(start, total ARGUMENTS);
    Value before = before_tile(start, total, carried, shared ARGUMENTS);

    Outputs outputs[ROWS][WIDTH];
    UNROLLED_FOR(row, ROWS) {
        Value before_chunk = COMBINE(before, chunks[row]), exclusive = before_chunk;
        UNROLLED_FOR(k, WIDTH) {
            Value inclusive = COMBINE(before_chunk, items[row][k]);
            outputs[row][k] = emit(start + OFFSET(row, k), exclusive, inclusive ARGUMENTS);
            exclusive = inclusive;
        }
    }
#ifndef KEEP_KEY
    store_tile(start, outputs ARGUMENTS);
#endif
    return COMBINE(before, total);
}

KERNEL void scan(KERNEL_PARAMETERS) {
    local Prefix shared;
    WALK_TILES(&shared, scan_tile(start, carried, &shared ARGUMENTS))
}
