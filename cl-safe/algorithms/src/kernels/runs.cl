// Reduces each group's run, and combines the runs' totals. The order of the operations depends only
// on the number of elements, so a sum of floats has the same bits every time.

#ifdef LOOK_BACK
INLINE void post_value(uint index, uint status, Value value PARAMETERS) {
    Words message = {.words = {0}};
    message.value = value;
    UNROLLED_FOR(w, WORDS) post(MAILBOXES(scratch) + (ulong)index * WORDS + w, epoch, status, message.words[w]);
}

// Returns the status of what has been posted at `index`, or 0 if that is not there in full.
INLINE uint peek_value(uint index, Value *value PARAMETERS) {
    Words message;
    uint status = OWN_TOTAL | RUNNING_TOTAL;
    UNROLLED_FOR(w, WORDS) {
        ulong word = peek(MAILBOXES(scratch) + (ulong)index * WORDS + w);
        message.words[w] = (uint)word;
        status &= status_of(word, epoch);
    }
    *value = message.value;
    return status;
}
#endif

INLINE void store_run_total(Value total PARAMETERS) {
#ifdef LOOK_BACK
    post_value(get_group_id(0), OWN_TOTAL, total ARGUMENTS);
#else
    ((global Value *)scratch)[get_group_id(0)] = total;
#endif
}

INLINE Value load_run_total(uint index PARAMETERS) {
#ifdef LOOK_BACK
    Value total;
    while (!peek_value(index, &total ARGUMENTS)) {}
    return total;
#else
    return ((global const Value *)scratch)[index];
#endif
}

// Returns the total of the first `count` runs.
INLINE Value total_of_runs(uint count, local GroupScan *shared PARAMETERS) {
    uint share = (count + GROUP - 1) / GROUP;
    Value own = IDENTITY, total;
    for (uint index = ME * share; index < min(count, (ME + 1) * share); index++) {
        own = COMBINE(own, load_run_total(index ARGUMENTS));
    }
    scan_group(own, &total, shared ARGUMENTS);
    SYNC();
    return total;
}

#if defined(FILTERS) && !defined(LOOK_BACK)
// Two kernels can disagree about a condition, such as one on the sign of a NaN that they compute.
// Their runs would then overlap. So the launch that counts also notes which elements it keeps.
#if ROWS * WIDTH > 16
#error The choices of a work item do not fit in their word.
#endif
#define CHOICES(start) ((global ushort *)(scratch + (n + run - 1) / run))[(start) / TILE * GROUP + ME]
#endif

#ifdef COMMUTES
// A sum of floats loses less if it starts afresh after this many tiles.
#define BATCH 256

// Each position in a chunk has a total of its own, so a CPU adds whole vectors.
INLINE Value reduce_run(local TileScan *shared PARAMETERS) {
    Value own = IDENTITY, total;
    for (ulong batch = RUN_START; batch < RUN_END; batch += BATCH * TILE) {
        Value columns[WIDTH];
        UNROLLED_FOR(k, WIDTH) columns[k] = IDENTITY;
        for (ulong start = batch; start < min(RUN_END, batch + BATCH * TILE); start += TILE) {
            Item items[ROWS][WIDTH];
            evaluate_padded(start, items ARGUMENTS);
#ifdef CHOICES
            uint choices = 0;
            EACH_ELEMENT(row, k) choices |= (uint)items[row][k].count.m0 << (row * WIDTH + k);
            CHOICES(start) = choices;
#endif
            EACH_ELEMENT(row, k) columns[k] = COMBINE(columns[k], VALUE_OF(items[row][k]));
        }
        UNROLLED_FOR(k, WIDTH - 1) columns[0] = COMBINE(columns[0], columns[k + 1]);
        own = COMBINE(own, columns[0]);
    }
    scan_group(own, &total, &shared->group ARGUMENTS);
    return total;
}
#else
INLINE Value reduce_run(local TileScan *shared PARAMETERS) {
    Value total = IDENTITY;
    EACH_TILE(start) {
        Item items[ROWS][WIDTH];
        Value chunks[ROWS];
        evaluate_padded(start, items ARGUMENTS);
        total_chunks(items, chunks ARGUMENTS);
        total = COMBINE(total, scan_chunks(chunks, shared ARGUMENTS));
        SYNC();
    }
    return total;
}
#endif
