// The first work item to fail says why. Each number takes two words.
static void report(global uint *record, uint check, ulong first, ulong second, ulong x, ulong y, ulong z) {
    if (atomic_cmpxchg(record, 0, check) != 0) return;
    record[1] = first, record[2] = first >> 32, record[3] = second, record[4] = second >> 32;
    record[5] = x, record[6] = x >> 32, record[7] = y, record[8] = y >> 32, record[9] = z, record[10] = z >> 32;
}
