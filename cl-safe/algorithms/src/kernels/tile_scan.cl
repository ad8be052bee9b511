// A scan over the chunks of one tile.

// The gaps keep work items that read ROWS slots apart out of each other's memory banks.
#define SLOT(chunk) ((chunk) + (chunk) / LANES)

typedef struct {
    GroupScan group;
#if GROUP > 1 && ROWS > 1
    Value slots[SLOT(ROWS * GROUP)];
#endif
} TileScan;

// Replaces the total of each chunk with that of the chunks before it, and returns the tile's.
// A barrier has to separate two calls that use the same `shared`.
INLINE Value scan_chunks(Value chunks[ROWS], local TileScan *shared PARAMETERS) {
    // Each work item takes over ROWS consecutive chunks, so that one scan of the group is enough.
#if GROUP > 1 && ROWS > 1
    UNROLLED_FOR(row, ROWS) shared->slots[SLOT(row * GROUP + ME)] = chunks[row];
    SYNC();
#define CONSECUTIVE(row) shared->slots[SLOT(ME * ROWS + row)]
#else
#define CONSECUTIVE(row) chunks[row]
#endif
    Value own = CONSECUTIVE(0), total;
    UNROLLED_FOR(row, ROWS - 1) own = COMBINE(own, CONSECUTIVE(row + 1));
    Value before = scan_group(own, &total, &shared->group ARGUMENTS);
    UNROLLED_FOR(row, ROWS) {
        Value chunk = CONSECUTIVE(row);
        CONSECUTIVE(row) = before;
        before = COMBINE(before, chunk);
    }
#if GROUP > 1 && ROWS > 1
    SYNC();
    UNROLLED_FOR(row, ROWS) chunks[row] = shared->slots[SLOT(row * GROUP + ME)];
#endif
    return total;
}

// Evaluates a tile, and gives the elements past the end the identity.
INLINE void evaluate_padded(ulong start, Item items[ROWS][WIDTH] PARAMETERS) {
    EVALUATE_TILE(start, items);
    uint len = LEN_OF_TILE(start);
    if (len < TILE) {
        EACH_ELEMENT(row, k) if (OFFSET(row, k) >= len) VALUE_OF(items[row][k]) = IDENTITY;
    }
}

INLINE void total_chunks(Item items[ROWS][WIDTH], Value chunks[ROWS] PARAMETERS) {
    UNROLLED_FOR(row, ROWS) {
        chunks[row] = VALUE_OF(items[row][0]);
        UNROLLED_FOR(k, WIDTH - 1) chunks[row] = COMBINE(chunks[row], VALUE_OF(items[row][k + 1]));
    }
}
