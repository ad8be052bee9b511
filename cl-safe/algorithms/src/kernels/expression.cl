// What the code that the host generates from expressions can call.

// A bad index. It travels with the values that depend on it, and is reported only if one is used.
typedef struct {
    // 0 for no fault, 1 for an index that is too large, and 2 for a negative one.
    uint kind;
    ulong index, len;
} Fault;

#define NO_FAULT ((Fault){0, 0, 0})

INLINE Fault choose_fault(bool first, Fault a, Fault b) {
    return (Fault){first ? a.kind : b.kind, first ? a.index : b.index, first ? a.len : b.len};
}

INLINE Fault first_fault(Fault a, Fault b) { return choose_fault(a.kind != 0, a, b); }

// The report's first three words hold one fault, and the results for the host come after them.
#define RESULTS (report + 3)

INLINE void report_fault(Fault fault, global ulong *report) {
    if (fault.kind && atomic_cmpxchg((global volatile uint *)report, 0, fault.kind) == 0) {
        report[1] = fault.index;
        report[2] = fault.len;
    }
}

// Turns a float into an integer that has the order of Rust's `total_cmp`.
INLINE int total_order_float(float x) { return as_int(x) ^ (as_int(x) < 0 ? INT_MAX : 0); }
#ifdef cl_khr_fp64
INLINE long total_order_double(double x) { return as_long(x) ^ (as_long(x) < 0 ? LONG_MAX : 0); }
#endif

// Sets `found`, which starts at 0, to the first index below `len` for which `goes_before` is false.
// That condition names the index `probe`.
#define PARTITION_POINT(found, len, goes_before) \
    for (ulong left = len; left > 0;) {          \
        ulong probe = found + left / 2;          \
        bool is_before = goes_before;            \
        found = is_before ? probe + 1 : found;   \
        left = (left - is_before) / 2;           \
    }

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
