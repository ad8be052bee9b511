// A stable merge sort by the host's function `is_less`. `sort_tiles` sorts each tile. After it, each
// pass merges pairs of sorted ranges: a pair has SPAN runs, which is a power of two, and its first
// range has HALF elements.
//
// Work is divided along the merge path of Odeh, Green, Mwassi, Shmueli and Birk. Whatever `is_less`
// does, every index stays inside its range, and parts that do not join up are reported.
//
// A sort never moves an element out of its segment, so two ranges are merged only within the segment
// that they share.

typedef struct {
    long m0;
} Verdict;

EVALUATION Verdict is_less(Value a, Value b PARAMETERS);
#define IS_LESS(a, b) (is_less(a, b ARGUMENTS).m0 != 0)

// For the start of each run of outputs, the index of the next element of the first range.
#define CUTS scratch

INLINE void store_one(ulong at, Value value PARAMETERS) { EACH_OUTPUT(STORE_ONE) }

typedef struct {
    // A merge reads past its end, and does not use what it finds there.
    Value tile[TILE + ROWS + 1];
    uint cuts[GROUP];
#ifdef SEGMENTS
    // The segment of each work item's first element.
    ushort begins[GROUP], ends[GROUP];
#endif
} Shared;

#define IN_TILE(at) shared->tile[at]
#define FIRST (ME * ROWS)

// Replaces those of the work item's `items` that are from `low` up to `high` in the tile with the
// result of merging that part of the tile at `middle`. The tile is free again afterwards.
INLINE void merge_in_tile(Value items[ROWS], uint low, uint middle, uint high, local Shared *shared PARAMETERS) {
    middle = min(middle, high);
    bool takes_part = low < FIRST + ROWS && FIRST < high;
#ifdef SEGMENTS
    takes_part &= low < middle && middle < high;
#endif
    uint a = 0;
    if (takes_part) {
        uint count = sub_sat(FIRST, low);
        // This finds the first range's next index once `count` elements are merged.
        a = low + sub_sat(count, high - middle);
        for (uint above = min(low + count, middle); a < above;) {
            uint probe = a + (above - a) / 2;
            if (IS_LESS(IN_TILE(middle + count - 1 - (probe - low)), IN_TILE(probe))) above = probe;
            else a = probe + 1;
        }
        shared->cuts[ME] = a;
        uint b = middle + count - (a - low);
        Value of_a = IN_TILE(a), of_b = IN_TILE(b);
        UNROLLED_FOR(k, ROWS) {
#ifdef SEGMENTS
            if (FIRST + k < low || FIRST + k >= high) continue;
#endif
            bool takes_b = b < high && (a >= middle || IS_LESS(of_b, of_a));
            a += !takes_b, b += takes_b;
            Value next = IN_TILE(takes_b ? b : a);
            if (takes_b) items[k] = of_b, of_b = next;
            else items[k] = of_a, of_a = next;
        }
    }
    SYNC();
    if (takes_part && FIRST + ROWS < high && a != shared->cuts[ME + 1]) { REPORT(NO_ORDER, 0, 0, 0) }
}

INLINE void store_items(Value items[ROWS], ulong start, uint len, local Shared *shared PARAMETERS) {
    UNROLLED_FOR(k, ROWS) IN_TILE(FIRST + k) = items[k];
    SYNC();
    UNROLLED_FOR(k, ROWS) if (k * GROUP + ME < len) store_one(start + k * GROUP + ME, IN_TILE(k * GROUP + ME) ARGUMENTS);
}

// A `run` shorter than a tile leaves room for the longest segment, so no tile has to cut one.
INLINE ulong start_of_tile(ulong tile PARAMETERS) {
    ulong start = min(n, tile * run);
#ifdef SEGMENTS
    if (run < TILE && start > 0) start = SEGMENT_START(segment_of(start - 1 ARGUMENTS) + 1);
#endif
    return start;
}

KERNEL void sort_tiles(KERNEL_PARAMETERS) {
    local Shared memory;
    local Shared *shared = &memory;
    ulong start = start_of_tile(get_group_id(0) ARGUMENTS);
    uint len = start_of_tile(get_group_id(0) + 1 ARGUMENTS) - start;
    UNROLLED_FOR(k, ROWS) if (k * GROUP + ME < len) IN_TILE(k * GROUP + ME) = ELEMENT(start + k * GROUP + ME);

    // Each bit says that an item is not to be compared with the one before it.
    uint parted = ~0u << min(sub_sat(len, FIRST), (uint)ROWS);
#ifdef SEGMENTS
    ulong segment = segment_of(start + FIRST ARGUMENTS), end = SEGMENT_START(segment + 1);
    shared->begins[ME] = min(sub_sat(SEGMENT_START(segment), start), (ulong)len);
    shared->ends[ME] = min(end - start, (ulong)len);
    while (end < start + min(len, FIRST + ROWS) && FIRST < len) {
        parted |= 1u << (end - start - FIRST);
        segment = SEGMENT_START(segment + 2) > end ? segment + 1 : segment_of(end ARGUMENTS);
        end = SEGMENT_START(segment + 1);
    }
#endif
    SYNC();
    Value items[ROWS];
    UNROLLED_FOR(k, ROWS) items[k] = IN_TILE(FIRST + k);
    UNROLLED_FOR(round, ROWS) {
        UNROLLED_FOR(pair, (ROWS - round % 2) / 2) {
            uint k = 2 * pair + round % 2;
            Value earlier = items[k], later = items[k + 1];
            if (!(parted >> (k + 1) & 1) && IS_LESS(later, earlier)) items[k] = later, items[k + 1] = earlier;
        }
    }

    for (uint width = 1; width < GROUP; width *= 2) {
        UNROLLED_FOR(k, ROWS) IN_TILE(FIRST + k) = items[k];
        SYNC();
        uint second = (ME & -width) | width;
        uint low = (second - width) * ROWS, high = min((second + width) * ROWS, len);
#ifdef SEGMENTS
        low = max(low, (uint)shared->begins[second]), high = min(high, (uint)shared->ends[second]);
#endif
        merge_in_tile(items, low, second * ROWS, high, shared ARGUMENTS);
    }
    store_items(items, start, len, shared ARGUMENTS);
    CHECK_LOOPS();
}

// The two ranges around a run of outputs, and the part of them, from `low` up to `high`, that is merged.
typedef struct {
    ulong low, middle, high, end;
} Pair;

INLINE Pair pair_of_run(ulong index PARAMETERS) {
    ulong low = (index & -SPAN) * run, end = min(n, low + SPAN * run);
    Pair pair = {low, min(n, low + HALF), end, end};
#ifdef SEGMENTS
    ulong segment = segment_of(pair.middle ARGUMENTS);
    pair.low = max(low, SEGMENT_START(segment)), pair.high = min(end, SEGMENT_START(segment + 1));
#endif
    return pair;
}

// Returns the first of the SEARCHERS whose `vote` is true, or else their number.
#if SEARCHERS > 1
#define ANY_IN_WARP(vote) ballot(vote)
INLINE uint first_vote(bool vote) {
    return first_lane(ballot(vote) >> LANE / SEARCHERS * SEARCHERS | 1u << SEARCHERS);
}
#else
#define ANY_IN_WARP(vote) (vote)
INLINE uint first_vote(bool vote) { return !vote; }
#endif

KERNEL void find_cuts(KERNEL_PARAMETERS) {
    ulong index = ((ulong)get_group_id(0) * GROUP + ME) / SEARCHERS, at = index * run;
    Pair pair = pair_of_run(at < n ? index : 0 ARGUMENTS);
    ulong a = min(at, pair.middle), above = a, count = at - pair.low;
    if (pair.low < at && at < pair.high) a = pair.low + sub_sat(count, pair.high - pair.middle);
    // Each probe waits for memory, so several work items share a search and probe at once.
    while (ANY_IN_WARP(a < above)) {
        ulong step = (above - a) / (SEARCHERS + 1) + 1, probe = a + (ME % SEARCHERS + 1) * step - 1;
        bool is_past = probe >= above;
        if (!is_past) is_past = IS_LESS(ELEMENT(pair.middle + count - 1 - (probe - pair.low)), ELEMENT(probe));
        a += first_vote(is_past) * step;
        above = min(above, a + step - 1);
    }
    if (at < n && ME % SEARCHERS == 0) CUTS[index] = a;
    CHECK_LOOPS();
}

KERNEL void merge_runs(KERNEL_PARAMETERS) {
    ulong start = RUN_START, end = RUN_END;
    Pair pair = pair_of_run(get_group_id(0) ARGUMENTS);
    ulong a = CUTS[get_group_id(0)], a_end = end == pair.end ? pair.middle : CUTS[get_group_id(0) + 1];
    ulong b = pair.middle + start - a, b_end = pair.middle + end - a_end;
    if (a > a_end || b > b_end) {
        REPORT(NO_ORDER, 0, 0, 0)
        a_end = a, b_end = b, end = start;
    }
#if GROUP == 1
    for (ulong at = start; at < end; at++) {
        bool takes_b = b < b_end && (a == a_end || (a >= pair.low && b < pair.high && IS_LESS(ELEMENT(b), ELEMENT(a))));
        store_one(at, ELEMENT(takes_b ? b : a) ARGUMENTS);
        a += !takes_b, b += takes_b;
    }
#else
    local Shared memory;
    local Shared *shared = &memory;
    uint middle = a_end - a, len = end - start;
    Value items[ROWS];
    UNROLLED_FOR(k, ROWS) {
        uint at = k * GROUP + ME;
        if (at < len) items[k] = ELEMENT((at < middle ? a : b - middle) + at);
    }
    UNROLLED_FOR(k, ROWS) if (k * GROUP + ME < len) IN_TILE(k * GROUP + ME) = items[k];
    SYNC();
#ifdef SEGMENTS
    UNROLLED_FOR(k, ROWS) items[k] = IN_TILE(FIRST + k);
    uint low = clamp(pair.low, a, a_end) - a, high = middle + (clamp(pair.high, b, b_end) - b);
#else
    uint low = 0, high = len;
#endif
    merge_in_tile(items, low, middle, high, shared ARGUMENTS);
    store_items(items, start, len, shared ARGUMENTS);
#endif
    CHECK_LOOPS();
}

// The sorted elements replace the user's only if no launch before this one has failed.
KERNEL void copy_back(KERNEL_PARAMETERS) {
    if (*report != 0) return;
    Value items[ROWS];
    ulong first = (ulong)get_group_id(0) * TILE + ME;
    UNROLLED_FOR(k, ROWS) if (first + k * GROUP < n) items[k] = ELEMENT(first + k * GROUP);
    UNROLLED_FOR(k, ROWS) if (first + k * GROUP < n) store_one(first + k * GROUP, items[k] ARGUMENTS);
}
