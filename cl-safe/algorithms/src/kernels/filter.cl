// Writes the elements that are kept next to each other, in their order. With PARTITIONS, the others
// go to the fields that EACH_REST lists.
//
// No element moves to a higher index, so buffers as long as the input are long enough.

#define STORE_KEPT(type, name, pointer, stride) (pointer + (ulong)before.m0 * stride)[at * stride] = staged[at].name;
#define STORE_REST(type, name, pointer, stride) \
    (pointer + (start - before.m0) * stride)[at * stride] = staged[kept + at].name;
// The tile is compacted in local memory first, so that the group's writes are contiguous.
INLINE Value filter_tile(ulong start, Value carried, local Prefix *shared, local Outputs *staged PARAMETERS) {
    Item items[ROWS][WIDTH];
    Value chunks[ROWS];
    evaluate_padded(start, items ARGUMENTS);
#ifdef CHOICES
    // Nothing counts the last run beforehand.
    if (RUN_END < n) {
        uint choices = CHOICES(start);
        EACH_ELEMENT(row, k) items[row][k].count.m0 = choices >> (row * WIDTH + k) & 1;
    }
#endif
    total_chunks(items, chunks ARGUMENTS);
    Value total = scan_chunks(chunks, &shared->tile ARGUMENTS);
    announce(start, total ARGUMENTS);

    uint kept = total.m0;
    UNROLLED_FOR(row, ROWS) {
        uint at = chunks[row].m0;
        UNROLLED_FOR(k, WIDTH) {
            Item item = items[row][k];
#if defined(PARTITIONS)
            staged[item.count.m0 ? at : kept + OFFSET(row, k) - at] = item.outputs;
#elif GROUP == 1
            // The next element overwrites one that is not kept, which saves a CPU a branch.
            staged[at] = item.outputs;
#else
            if (item.count.m0) staged[at] = item.outputs;
#endif
            at += item.count.m0;
        }
    }

    Value before = before_tile(start, total, carried, shared ARGUMENTS);
    for (uint at = ME; at < kept; at += GROUP) { EACH_OUTPUT(STORE_KEPT) }
#ifdef PARTITIONS
    for (uint at = ME; at < LEN_OF_TILE(start) - kept; at += GROUP) { EACH_REST(STORE_REST) }
#endif
    return COMBINE(before, total);
}

KERNEL void scan(KERNEL_PARAMETERS) {
    local Prefix shared;
    local Outputs staged[TILE];
    WALK_TILES(&shared, filter_tile(start, carried, &shared, staged ARGUMENTS))
}
