// Gives each element the totals before it and up to it, and writes what the host makes of them.

INLINE Outputs emit(ulong i, Value exclusive, Value inclusive PARAMETERS);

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
    store_tile(start, outputs ARGUMENTS);
    return COMBINE(before, total);
}

KERNEL void scan(KERNEL_PARAMETERS) {
    local Prefix shared;
    WALK_TILES(&shared, scan_tile(start, carried, &shared ARGUMENTS))
}
