// Finds the total of the elements before a tile, in one of two ways, for a scan or a filter.
//
// With LOOK_BACK, a group handles one tile and reads the totals that earlier groups post. That is
// the decoupled look-back of Merrill and Garland, and reads each element once. Without it, no group
// waits for another: a first launch reduces each run, and the second starts from those totals.

// How many tiles a group can look back over.
#define HORIZON (8 * LANES)

typedef struct {
    TileScan tile;
#ifdef LOOK_BACK
    uint ticket;
    Value before, seen[HORIZON];
#endif
} Prefix;

#ifdef LOOK_BACK
// Returns the total of the tiles before `tile`. The first warp runs this.
INLINE Value look_back(uint tile, local Value seen[HORIZON] PARAMETERS) {
    // The tiles just before this one started at about the same time, so their totals take a while.
    if (tile >= LANES) pause(PAUSE);
    uint distance = 0, running = 0;
    while (!running) {
        Value total = IDENTITY;
        uint status = RUNNING_TOTAL;
        if (distance + LANE < tile) status = peek_value(tile - 1 - distance - LANE, &total ARGUMENTS);
        seen[distance + LANE] = total;
        if (ballot(status == 0)) {
            pause(PAUSE / 4);
        } else if (running = ballot(status == RUNNING_TOTAL), !running) {
            distance = min(distance + LANES, (uint)HORIZON - LANES);
        }
    }
    sync_warp();
    // Which running total a group finds depends on timing. Adding the later tiles to it one at a
    // time rounds the same whichever it is.
    distance += first_lane(running);
    Value before = seen[distance];
    while (distance > 0) before = COMBINE(before, seen[--distance]);
    return before;
}
#endif

// Tells later tiles this one's `total` as soon as it is known.
INLINE void announce(ulong start, Value total PARAMETERS) {
#ifdef LOOK_BACK
    if (ME == 0) post_value(start / TILE, OWN_TOTAL, total ARGUMENTS);
#endif
}

// Returns the total of the elements before the tile at `start`, whose own is `total`. `carried` is
// that result already, unless groups look back. This is also a barrier.
INLINE Value before_tile(ulong start, Value total, Value carried, local Prefix *shared PARAMETERS) {
#ifdef LOOK_BACK
    if (WARP == 0) {
        Value before = look_back(start / TILE, shared->seen ARGUMENTS);
        if (LANE == 0) {
            post_value(start / TILE, RUNNING_TOTAL, COMBINE(before, total) ARGUMENTS);
            shared->before = before;
        }
    }
    SYNC();
    return shared->before;
#else
    SYNC();
    return carried;
#endif
}

// Runs `handle_tile` for each of this group's tiles. It may read `start` and `carried`, and gives the
// total up to the tile's end.
#ifdef LOOK_BACK
#define WALK_TILES(shared, handle_tile)                                \
    if (ME == 0) (shared)->ticket = take_ticket(scratch);              \
    SYNC();                                                            \
    ulong start = (ulong)(shared)->ticket * TILE;                      \
    Value carried = IDENTITY;                                          \
    carried = handle_tile;                                             \
    if (ME == 0 && start + TILE >= n) deliver(carried ARGUMENTS);
#else
#define WALK_TILES(shared, handle_tile)                                                \
    Value carried = total_of_runs(get_group_id(0), &(shared)->tile.group ARGUMENTS);   \
    EACH_TILE(start) carried = handle_tile;                                            \
    if (ME == 0 && RUN_END == n) deliver(carried ARGUMENTS);                           \
    CHECK_LOOPS();

KERNEL void reduce_runs(KERNEL_PARAMETERS) {
    local TileScan shared;
    Value total = reduce_run(&shared ARGUMENTS);
    if (ME == 0) store_run_total(total ARGUMENTS);
    CHECK_LOOPS();
}
#endif
