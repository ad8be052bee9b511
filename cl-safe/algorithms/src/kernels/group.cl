// A scan over the work items of one group. The source before it defines the type `Value`, and the
// functions `identity` and `combine`, which also take COMBINE_ARGUMENTS.

#define COMBINE(a, b) combine(a, b COMBINE_ARGUMENTS)
#define IDENTITY identity(0 COMBINE_ARGUMENTS)

// A value as the 32-bit words that lanes and work-groups exchange.
#define WORDS ((sizeof(Value) + 3) / 4)
typedef union {
    Value value;
    uint words[WORDS];
} Words;

typedef struct {
    Value of_warps[GROUP > 1 ? WARPS : 1];
#ifndef HAS_WARPS
    Value of_items[GROUP];
#endif
} GroupScan;

// Returns the `value` of the given lane.
INLINE Value shuffle_value(Value value, uint lane, local GroupScan *shared) {
#ifdef HAS_WARPS
    Words exchanged = {.words = {0}};
    exchanged.value = value;
    UNROLLED_FOR(w, WORDS) exchanged.words[w] = shuffle_word(exchanged.words[w], lane);
    return exchanged.value;
#else
    shared->of_items[ME] = value;
    sync_warp();
    Value theirs = shared->of_items[WARP * LANES + lane % LANES];
    sync_warp();
    return theirs;
#endif
}

// Returns the combined values of the work items before this one, and sets `total` to those of all.
// A barrier has to separate two calls that use the same `shared`.
INLINE Value scan_group(Value own, Value *total, local GroupScan *shared COMBINE_PARAMETERS) {
#if GROUP == 1
    *total = own;
    return IDENTITY;
#else
#if defined(PTX) || defined(SUB_GROUPS)
    Value inclusive = own;
    UNROLLED_FOR(step, LANES == 16 ? 4 : 5) {
        Value earlier = shuffle_value(inclusive, LANE - (1u << step), shared);
        if (LANE >= 1u << step) inclusive = COMBINE(earlier, inclusive);
    }
    Value in_warp = shuffle_value(inclusive, LANE - 1, shared);
    if (LANE == 0) in_warp = IDENTITY;
#else
    shared->of_items[ME] = own;
    SYNC();
    Value in_warp = IDENTITY;
    for (uint lane = 0; lane < LANES - 1; lane++) {
        Value theirs = shared->of_items[WARP * LANES + lane];
        if (lane < LANE) in_warp = COMBINE(in_warp, theirs);
    }
    Value inclusive = COMBINE(in_warp, own);
#endif
    if (LANE == LANES - 1) shared->of_warps[WARP] = inclusive;
    SYNC();
    Value before = IDENTITY, all = IDENTITY;
    UNROLLED_FOR(warp, WARPS) {
        if (warp == WARP) before = all;
        all = COMBINE(all, shared->of_warps[warp]);
    }
    *total = all;
    return COMBINE(before, in_warp);
#endif
}
