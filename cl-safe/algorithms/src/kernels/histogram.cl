// Counts how often each bin occurs. The host names the 64-bit totals TOTALS. A bin that is not below
// their number, BINS, is left out.

EVALUATION Value evaluate(ulong i, Inputs inputs PARAMETERS);

// Not every device has atomics of 64 bits, so the carry is a second addition.
INLINE void add_to_total(global ulong *total, uint count) {
    global volatile uint *halves = (global volatile uint *)total;
#ifdef __ENDIAN_LITTLE__
    uint low = 0;
#else
    uint low = 1;
#endif
    if (atomic_add(halves + low, count) > UINT_MAX - count) atomic_inc(halves + 1 - low);
}

// NVIDIA's driver takes longer for a fill than for a launch.
KERNEL void clear_totals(KERNEL_PARAMETERS) {
    ulong bin = (ulong)get_group_id(0) * GROUP + ME;
    if (bin < BINS) TOTALS[bin] = 0;
}

#ifdef COUNTERS
// The group counts in local memory, which has room for COUNTERS counters. Each bin gets COPIES of
// them. With 32, every lane has a memory bank to itself, whatever the data is. The bin after the
// last takes all that is left out, which saves a branch.
KERNEL void histogram(KERNEL_PARAMETERS) {
    local uint counters[COUNTERS];
    uint bins = BINS;
    for (uint at = ME; at < (bins + 1) * COPIES; at += GROUP) counters[at] = 0;
#ifdef LOOK_BACK
    // The group that starts first clears the totals, which saves a launch.
    local uint ticket;
    if (ME == 0) ticket = take_ticket(scratch);
    SYNC();
    for (uint bin = ME; ticket == 0 && bin < bins; bin += GROUP) TOTALS[bin] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (ticket == 0 && ME == 0) fence(), post(MAILBOXES(scratch), epoch, OWN_TOTAL, 0);
#endif
    SYNC();
    EACH_TILE(start) {
        Value items[ROWS][WIDTH];
        EVALUATE_TILE(start, items);
        uint len = LEN_OF_TILE(start), bin[ROWS][WIDTH];
        EACH_ELEMENT(row, k) bin[row][k] = items[row][k].m0 < bins ? items[row][k].m0 : bins;
        if (len < TILE) {
            EACH_ELEMENT(row, k) if (OFFSET(row, k) >= len) bin[row][k] = bins;
        }
#if GROUP == 1
        EACH_ELEMENT(row, k) counters[bin[row][k] * COPIES + k % COPIES]++;
#else
        EACH_ELEMENT(row, k) atomic_inc(counters + ME % COPIES + bin[row][k] * COPIES);
#endif
    }
#ifdef LOOK_BACK
    if (ME == 0) {
        while (!status_of(peek(MAILBOXES(scratch)), epoch)) {}
        fence();
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    SYNC();
    for (uint bin = ME; bin < bins; bin += GROUP) {
        uint count = 0;
        for (uint copy = 0; copy < COPIES; copy++) count += counters[bin * COPIES + (copy + ME) % COPIES];
        if (count) add_to_total(TOTALS + bin, count);
    }
    CHECK_LOOPS();
}
#else
KERNEL void histogram(KERNEL_PARAMETERS) {
    EACH_TILE(start) {
        Value items[ROWS][WIDTH];
        EVALUATE_TILE(start, items);
        EACH_ELEMENT(row, k) {
            ulong bin = items[row][k].m0;
            if (OFFSET(row, k) < LEN_OF_TILE(start) && bin < BINS) add_to_total(TOTALS + bin, 1);
        }
    }
    CHECK_LOOPS();
}
#endif
