// Reduces each segment with a team of `run` work items, which is a power of two up to a warp.
//
// So that no team has much more to do than the others, a first launch reduces each BLOCK of elements
// that lies in a LONG segment. The segment's team then takes those totals in place of the elements.

#define BLOCK_TOTALS ((global Value *)scratch)
#define TEAM (((ulong)get_group_id(0) * GROUP + ME) >> (31 - clz((uint)run)))
#define MEMBER (ME & ((uint)run - 1))
// The loads that a work item has in flight.
#define BATCH (ROWS * WIDTH)

// Gives the team's first member the total of the elements, or of the blocks, from `begin` up to `end`.
INLINE Value team_total(ulong begin, ulong end, bool of_blocks, local GroupScan *shared PARAMETERS) {
#if defined(COMMUTES) || GROUP == 1
    uint step = GROUP == 1 ? 1 : run;
    ulong at = begin + MEMBER;
#else
    uint step = 1;
    ulong share = (end - begin + run - 1) / run, at = begin + MEMBER * share;
    end = min(end, at + share);
#endif
    Value own = IDENTITY;
    for (; of_blocks && at < end; at += step) own = COMBINE(own, BLOCK_TOTALS[at]);
    for (; at < end; at += BATCH * step) {
        Value items[BATCH];
        uint left = min(end - at, (ulong)BATCH * step);
        UNROLLED_FOR(k, BATCH) {
            items[k] = IDENTITY;
            if (k * step < left) items[k] = ELEMENT(at + k * step);
        }
        UNROLLED_FOR(k, BATCH - 1) items[0] = COMBINE(items[0], items[k + 1]);
        own = COMBINE(own, items[0]);
    }
#if GROUP > 1
    for (uint distance = 1; distance < run; distance *= 2) {
        Value later = shuffle_value(own, LANE + distance, shared);
        if (MEMBER % (2 * distance) == 0) own = COMBINE(own, later);
    }
#endif
    return own;
}

KERNEL void reduce_blocks(KERNEL_PARAMETERS) {
    local GroupScan shared;
    ulong start = TEAM * BLOCK, segment = segment_of(start ARGUMENTS);
    ulong begin = SEGMENT_START(segment), end = min(n, SEGMENT_START(segment + 1));
    bool is_used = begin <= start && start + BLOCK <= end && end - begin >= LONG;
    Value total = team_total(start, is_used ? start + BLOCK : start, false, &shared ARGUMENTS);
    if (is_used && MEMBER == 0) BLOCK_TOTALS[TEAM] = total;
    CHECK_LOOPS();
}

KERNEL void reduce_segments(KERNEL_PARAMETERS) {
    local GroupScan shared;
    ulong segment = TEAM, begin = 0, end = 0;
    if (segment < SEGMENTS) begin = SEGMENT_START(segment), end = SEGMENT_START(segment + 1);
    if (begin > end || end > n) {
        REPORT(BAD_OFFSET, begin, end, segment)
        begin = end = 0;
    }
    bool is_long = end - begin >= LONG;
    ulong first = (begin + BLOCK - 1) / BLOCK, last = is_long ? end / BLOCK : first;
    Value total = IDENTITY;
    // The parts are the elements before the blocks, the blocks, and the elements after them.
#ifdef PTX
    uint parts = ballot(is_long) ? 3 : 1;
#else
    uint parts = 3;
#endif
#pragma unroll 1
    for (uint part = 0; part < parts; part++) {
        ulong from = part == 0 ? begin : part == 1 ? first : is_long ? last * BLOCK : end;
        ulong to = part == 1 ? last : part == 0 && is_long ? first * BLOCK : end;
        Value more = team_total(from, to, part == 1, &shared ARGUMENTS);
        if (MEMBER == 0) total = COMBINE(total, more);
    }
    if (segment < SEGMENTS && MEMBER == 0) store_total(segment, total ARGUMENTS);
    CHECK_LOOPS();
}
