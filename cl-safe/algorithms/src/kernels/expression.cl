// What the code that the host generates from expressions can call.

// The report's first five words hold one failure, and the results for the host come after them.
// `report.rs` explains the numbers of these checks.
#define RESULTS (report + 5)
#define LOOP_LIMIT UINT_MAX
#define REPEATED_INDEX (UINT_MAX - 1)
#define BAD_OFFSET (UINT_MAX - 2)
#define NO_ORDER (UINT_MAX - 3)

#define REPORT(check, first, second, item)                                            \
    if (atomic_cmpxchg((global volatile uint *)report, 0, check) == 0)                \
        report[1] = call, report[2] = first, report[3] = second, report[4] = item;

// The zeros that a failed function returns could keep a loop in the user's operation going for ever.
#ifdef IS_EMPTY
#define DROP_RESULT result.IS_EMPTY = 1;
#else
#define DROP_RESULT
#endif

#define CHECK(holds, check, first, second, exit) \
    if (!(holds)) {                              \
        REPORT(check, first, second, i)          \
        DROP_RESULT                              \
        exit;                                    \
    }

// Sets a bit, and says whether it was clear. If it was not, that is a failure.
#define TAKE_BIT(bits, index) take_bit(bits, index, report, call)
INLINE bool take_bit(global uint *bits, ulong index, global ulong *report, uint call) {
    bool was_set = atomic_or(bits + index / 32, 1u << index % 32) >> index % 32 & 1;
    if (was_set) { REPORT(REPEATED_INDEX, index, 0, 0) }
    return !was_set;
}

// Every kernel ends with this. Once llvmpipe has ended a loop early, it gives each later one a single
// round.
#ifdef LLVMPIPE
#define CHECK_LOOPS()                                                            \
    {                                                                            \
        uint rounds = 1;                                                         \
        for (uint k = 0; k <= get_work_dim(); k++) rounds = 3 * rounds + 1;      \
        if (rounds == 4) { REPORT(LOOP_LIMIT, 0, 0, 0) }                         \
    }
#else
#define CHECK_LOOPS()
#endif

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
INLINE uint4 philox(uint c0, uint c1, uint c2, uint c3, uint k0, uint k1) {
    UNROLLED_FOR(round, 10) {
        ulong low = (ulong)c0 * 0xD2511F53u, high = (ulong)c2 * 0xCD9E8D57u;
        c0 = (uint)(high >> 32) ^ c1 ^ k0;
        c1 = (uint)high;
        c2 = (uint)(low >> 32) ^ c3 ^ k1;
        c3 = (uint)low;
        k0 += 0x9E3779B9u;
        k1 += 0xBB67AE85u;
    }
    return (uint4)(c0, c1, c2, c3);
}
