// What the radix sorts share. A pass moves the keys into the order of one 8-bit digit, and keeps
// the order of keys whose digits are equal. The passes go from the lowest digit to the highest.
//
// The host defines KEY, an unsigned type of the keys' size, and INDEX, which can hold their number.
// If there are values, each is PAYLOAD_WORDS words of the type PAYLOAD_WORD.

#define RADIX 256
// The keys that each work item has at once, or on the serial path, that wait for each digit.
#define KEYS ROWS

typedef KEY Key;
typedef INDEX Index;

#ifdef PAYLOAD_WORDS
typedef struct {
    PAYLOAD_WORD words[PAYLOAD_WORDS];
} Payload;
#else
typedef uchar Payload;
#endif

// The digit `d` comes at the place `d ^ flip`. That puts negative numbers first, or reverses the
// order, at no cost for each key.
#define PARAMETERS(qualifier)                                                                     \
    ulong n, ulong run, uint epoch, uint pass, uint flip, global const void *qualifier keys_in,   \
        global void *qualifier keys_out, global const void *qualifier values_in,                  \
        global void *qualifier values_out, global ulong *counts, global ulong *scratch
#define PASS_PARAMETERS PARAMETERS(restrict)

#define RUN_START (get_group_id(0) * run)
#define RUN_END min(n, RUN_START + run)

// Turns a float's bits into those of a signed integer with the order of `total_cmp`, and back.
INLINE Key total_order(Key key) {
#ifdef FLOAT_KEYS
    return key ^ (0 - (key >> (8 * sizeof(Key) - 1))) >> 1;
#else
    return key;
#endif
}

INLINE uint digit_by_shift(Key ordered, uint pass) { return (uint)(ordered >> 8 * pass) % RADIX; }

// With PTX this is one instruction. The compiler does not see that it equals `digit_by_shift`, so a
// kernel that uses both computes a digit twice and does not keep it in a register.
INLINE uint digit_of(Key ordered, uint pass) {
#ifdef PTX
    uint digit, word = sizeof(Key) > 4 && pass >= 4 ? (uint)((ulong)ordered >> 32) : (uint)ordered;
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(digit) : "r"(word), "r"(0x4440 | pass % 4));
    return digit;
#else
    return digit_by_shift(ordered, pass);
#endif
}

// Without look-back, the counts are a row of totals and then a row for each run, each by digit.
#define COUNTS_OF_RUN(index) ((global Index *)counts + ((index) + 1) * RADIX)

#ifdef LOOK_BACK
// There is a group for each pass. NVIDIA's driver takes longer for a fill than for a launch.
KERNEL void clear_counts(PASS_PARAMETERS) {
    for (uint digit = ME; digit < RADIX; digit += GROUP) counts[get_group_id(0) * RADIX + digit] = 0;
}
#else
// Turns each run's counts into those of the runs before it, and fills in the totals.
KERNEL void accumulate_counts(PASS_PARAMETERS) {
    uint runs = (n + run - 1) / run;
    for (uint digit = ME; digit < RADIX; digit += GROUP) {
        Index total = 0;
#pragma unroll 16
        for (size_t index = 0; index < runs; index++) {
            Index count = COUNTS_OF_RUN(index)[digit];
            COUNTS_OF_RUN(index)[digit] = total;
            total += count;
        }
        ((global Index *)counts)[digit] = total;
    }
}
#endif

#ifdef GATHERED_WORDS
// The passes move the indices of large values. These kernels run before and after them, for the `n`
// words of all the values.
#define GATHERING_PARAMETERS ulong n, ulong run, global void *values, global void *copies, global void *indices
#define WORD(buffer, at) ((global GATHERED_WORD *)buffer)[at]
#define INDEX_FOR_WORD(at) ((global Index *)indices)[at / GATHERED_WORDS]
#define EACH_WORD(at) for (ulong at = RUN_START + ME; at < RUN_END; at += GROUP)

KERNEL void set_values_aside(GATHERING_PARAMETERS) {
    EACH_WORD(at) {
        WORD(copies, at) = WORD(values, at);
        if (at % GATHERED_WORDS == 0) INDEX_FOR_WORD(at) = at / GATHERED_WORDS;
    }
}

KERNEL void gather_values(GATHERING_PARAMETERS) {
    EACH_WORD(at) {
        ulong from = (ulong)INDEX_FOR_WORD(at) * GATHERED_WORDS + at % GATHERED_WORDS;
        // An index can be wrong only if an earlier launch has failed.
        if (from < n) WORD(values, at) = WORD(copies, from);
    }
}
#endif

// The type that `group.cl` scans.
typedef Index Value;
#define COMBINE_PARAMETERS
#define COMBINE_ARGUMENTS
INLINE Value identity(int unused) { return 0; }
INLINE Value combine(Value a, Value b) { return a + b; }
