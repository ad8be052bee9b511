// A pass of the radix sort for a GPU. A group sorts a tile by digit in local memory, and writes the
// keys of each digit next to those of earlier tiles. With LOOK_BACK this is Onesweep, by Adinets and
// Merrill: one launch counts the digits of all passes, and each pass then reads the keys only once.
//
// Each work item has KEYS keys of a tile. It also looks after DIGITS digits that are neighbours in
// the order of the sort. With LOOK_BACK, that is one digit.

#define DIGITS (RADIX / GROUP)
#define OWN_DIGIT(d) ((ME * DIGITS + (d)) ^ flip)

#define TILE (GROUP * KEYS)
// A warp has consecutive keys, so that ranking them warp by warp keeps their order.
#define OFFSET(k) (WARP * LANES * KEYS + (k) * LANES + LANE)

#ifdef LOOK_BACK
#define COUNTED_PASSES sizeof(Key)
#else
#define COUNTED_PASSES 1
#endif

KERNEL void count_digits(PASS_PARAMETERS) {
    // Lanes that use different copies of a counter are in different memory banks.
    enum { COPIES = COUNTERS / RADIX / COUNTED_PASSES, IN_FLIGHT = 16 };
    local uint counters[COUNTERS];
    for (uint at = ME; at < COUNTERS; at += GROUP) counters[at] = 0;
    SYNC();
#define COUNT(key)                  \
    UNROLLED_FOR(p, COUNTED_PASSES) \
    atomic_inc(counters + ME % COPIES + (p * RADIX + digit_of(total_order(key), COUNTED_PASSES > 1 ? p : pass)) * COPIES)
    global const Key *keys = (global const Key *)keys_in + RUN_START;
    uint len = RUN_END - RUN_START, at = ME;
    for (; at + (IN_FLIGHT - 1) * GROUP < len; at += IN_FLIGHT * GROUP) {
        Key loaded[IN_FLIGHT];
        UNROLLED_FOR(k, IN_FLIGHT) loaded[k] = (keys + at)[k * GROUP];
        UNROLLED_FOR(k, IN_FLIGHT) COUNT(loaded[k]);
    }
    for (; at < len; at += GROUP) COUNT(keys[at]);
    SYNC();
    for (uint bin = ME; bin < COUNTED_PASSES * RADIX; bin += GROUP) {
        uint count = 0;
        for (uint copy = 0; copy < COPIES; copy++) count += counters[bin * COPIES + (copy + ME) % COPIES];
#ifdef LOOK_BACK
        if (count) atom_add(counts + bin, (ulong)count);
#else
        COUNTS_OF_RUN(get_group_id(0))[bin] = count;
#endif
    }
}

// A large value goes straight to its place, so only its position in the tile is staged.
#ifdef STAGES_PAYLOAD
typedef Payload Staged;
#else
typedef ushort Staged;
#endif

typedef struct {
    // For each warp and digit: first the number of keys, and then the rank of the next one.
    uint next[WARPS][RADIX];
#ifndef HAS_WARPS
    uint peers[WARPS][RADIX];
#endif
} Ranking;

typedef struct {
    // A larger tile writes longer runs of each digit, which is what limits the speed. Pairs keep
    // their ranks in registers anyway, so their tile can also have the memory of the ranking.
#ifdef PAYLOAD_WORDS
    union {
        Ranking ranking;
        Key keys[TILE];
        Staged values[TILE];
    } tile;
#else
    struct {
        Ranking ranking;
        Key keys[TILE];
    } tile;
#endif
    // What to add to a key's rank in the tile to get its index in the output, by digit.
    Index shifts[RADIX];
    GroupScan scan;
    uint ticket;
} Shared;

// Returns the rank in the tile of a key with this `digit`. Among equal digits, lower lanes and
// earlier calls get lower ranks.
INLINE uint take_rank(uint digit, local Shared *shared) {
    local uint *next = &shared->tile.ranking.next[WARP][digit];
#ifdef HAS_WARPS
    uint peers = ~0u, first = 0;
    UNROLLED_FOR(bit, 8) peers &= agreeing_lanes(digit, 1u << bit);
    uint leader = 31 - clz(peers);
    if (LANE == leader) first = atomic_add(next, popcount(peers));
    first = shuffle_word(first, leader);
    sync_warp();
#else
    // Bits are both set and cleared by toggling, so the next call need not wait for the clearing.
    local uint *mask = &shared->tile.ranking.peers[WARP][digit];
    atomic_xor(mask, 1u << LANE);
    sync_warp();
    uint peers = *mask, first = *next;
    sync_warp();
    if (peers >> LANE == 1) {
        *next = first + popcount(peers);
        atomic_xor(mask, peers);
    }
#endif
    return first + popcount(peers & ((1u << LANE) - 1));
}

#ifdef LOOK_BACK
// Returns the index in the output at which the tile's keys with this work item's digit start.
INLINE Index look_back(uint tile, uint epoch, global ulong *scratch) {
    Index before = 0;
    // The first tile posts only a running total, so the search ends there at the latest.
    for (uint earlier = tile - 1;;) {
        ulong message = peek(MAILBOXES(scratch) + (ulong)earlier * RADIX + ME);
        uint status = status_of(message, epoch);
        if (status == 0) {
            pause(PAUSE);
            continue;
        }
        before += content_of(message);
        if (status == RUNNING_TOTAL) return before;
        earlier--;
    }
}
#endif

#ifdef PAYLOAD_WORDS
// Puts `field` into `word` at the bit `at`, where that has zeros.
INLINE uint packed(uint word, uint field, uint at, uint bits) {
#ifdef PTX
    // The compiler would see through a shift, and keep the field in a register of its own.
    asm("bfi.b32 %0, %1, %0, %2, %3;" : "+r"(word) : "r"(field), "r"(at), "r"(bits));
    return word;
#else
    return word | field << at;
#endif
}

INLINE void load_values(Staged values[KEYS], global const Payload *from, uint len) {
#ifdef STAGES_PAYLOAD
    if (len == TILE) {
        UNROLLED_FOR(k, KEYS) values[k] = (from + OFFSET(0))[k * LANES];
    } else {
        UNROLLED_FOR(k, KEYS) values[k] = from[min(OFFSET(k), len - 1)];
    }
#else
    UNROLLED_FOR(k, KEYS) values[k] = OFFSET(k);
#endif
}
#endif

// `before` has the index in the output for the first key with each of this work item's digits, unless
// that comes from looking back. This moves it on to the next tile.
INLINE void sort_tile(ulong start, Index before[DIGITS], local Shared *shared, PARAMETERS()) {
    uint len = min(n - start, (ulong)TILE);
    global const Key *from = (global const Key *)keys_in + start;
    Key keys[KEYS];
    if (len == TILE) {
        UNROLLED_FOR(k, KEYS) keys[k] = total_order((from + OFFSET(0))[k * LANES]);
    } else {
        // Keys past the end get the last digit, and so the last ranks.
        Key last = (Key)(RADIX - 1 ^ flip) << 8 * pass;
        UNROLLED_FOR(k, KEYS) keys[k] = OFFSET(k) < len ? total_order(from[OFFSET(k)]) : last;
    }
    UNROLLED_FOR(k, KEYS) atomic_inc(&shared->tile.ranking.next[WARP][digit_by_shift(keys[k], pass)]);
    SYNC();

    Index of_digit[DIGITS], count = 0, unused;
    UNROLLED_FOR(d, DIGITS) {
        of_digit[d] = 0;
        UNROLLED_FOR(warp, WARPS) of_digit[d] += shared->tile.ranking.next[warp][OWN_DIGIT(d)];
        count += of_digit[d];
    }
#ifdef LOOK_BACK
    uint tile = shared->ticket;
    global volatile ulong *mailbox = MAILBOXES(scratch) + (ulong)tile * RADIX + ME;
    if (tile > 0) post(mailbox, epoch, OWN_TOTAL, count);
#endif
    uint first_rank = scan_group(count, &unused, &shared->scan), rank = first_rank;
    UNROLLED_FOR(d, DIGITS) UNROLLED_FOR(warp, WARPS) {
        uint in_warp = shared->tile.ranking.next[warp][OWN_DIGIT(d)];
        shared->tile.ranking.next[warp][OWN_DIGIT(d)] = rank;
        rank += in_warp;
    }
    SYNC();

#ifdef PAYLOAD_WORDS
    // The values need each rank and each digit again. Packing those saves many registers.
    uint ranks[(KEYS + 1) / 2] = {0}, digits[(KEYS + 3) / 4] = {0};
#define RANK(k) (ranks[k / 2] >> k % 2 * 16 & 0xffff)
    UNROLLED_FOR(k, KEYS) ranks[k / 2] = packed(ranks[k / 2], take_rank(digit_of(keys[k], pass), shared), k % 2 * 16, 16);
#else
#ifdef HAS_WARPS
    if (pass == 0 && len == TILE) {
        // No earlier pass has made an order to keep, and equal keys cannot be told apart.
        UNROLLED_FOR(k, KEYS) shared->tile.keys[atomic_inc(&shared->tile.ranking.next[WARP][digit_of(keys[k], pass)])] = keys[k];
    } else
#endif
    UNROLLED_FOR(k, KEYS) shared->tile.keys[take_rank(digit_of(keys[k], pass), shared)] = keys[k];
#endif

#ifdef LOOK_BACK
    if (tile > 0) before[0] = look_back(tile, epoch, scratch);
    post(mailbox, epoch, RUNNING_TOTAL, before[0] + count);
#endif
    UNROLLED_FOR(d, DIGITS) {
        shared->shifts[OWN_DIGIT(d)] = before[d] - first_rank;
        first_rank += of_digit[d];
        before[d] += of_digit[d];
    }
    SYNC();
#ifdef PAYLOAD_WORDS
    UNROLLED_FOR(k, KEYS) shared->tile.keys[RANK(k)] = keys[k];
    SYNC();
#endif

    // The keys past the end get indices past the end. So may others if an earlier launch has failed.
    UNROLLED_FOR(k, KEYS) {
        Key key = shared->tile.keys[k * GROUP + ME];
        uint digit = digit_of(key, pass);
        Index to = shared->shifts[digit] + k * GROUP + ME;
        if (to < (Index)n) ((global Key *)keys_out)[to] = total_order(key);
#ifdef PAYLOAD_WORDS
        digits[k / 4] = packed(digits[k / 4], digit, k % 4 * 8, 8);
#endif
    }
#ifdef PAYLOAD_WORDS
    Staged values[KEYS];
    load_values(values, (global const Payload *)values_in + start, len);
    SYNC();
    UNROLLED_FOR(k, KEYS) shared->tile.values[RANK(k)] = values[k];
    SYNC();
    UNROLLED_FOR(k, KEYS) {
        Staged staged = shared->tile.values[k * GROUP + ME];
        Index to = shared->shifts[digits[k / 4] >> k % 4 * 8 & 0xff] + k * GROUP + ME;
#ifdef STAGES_PAYLOAD
        if (to < (Index)n) ((global Payload *)values_out)[to] = staged;
#else
        if (to < (Index)n && staged < len) ((global Payload *)values_out)[to] = ((global const Payload *)values_in)[start + staged];
#endif
    }
#endif
}

INLINE void clear_ranking(local Shared *shared) {
    UNROLLED_FOR(warp, WARPS) UNROLLED_FOR(d, DIGITS) {
        shared->tile.ranking.next[warp][d * GROUP + ME] = 0;
#ifndef HAS_WARPS
        shared->tile.ranking.peers[warp][d * GROUP + ME] = 0;
#endif
    }
    SYNC();
}

// This stops the build if the host has not reserved enough.
typedef char SharedFits[sizeof(Shared) <= SHARED_BYTES ? 1 : -1];

KERNEL void move_keys(PASS_PARAMETERS, local ulong *memory) {
    local Shared *shared = (local Shared *)memory;
    Index before[DIGITS] = {0}, unused;
#define SORT_TILE(start) \
    sort_tile(start, before, shared, n, run, epoch, pass, flip, keys_in, keys_out, values_in, values_out, counts, scratch)
#ifdef LOOK_BACK
    if (ME == 0) shared->ticket = take_ticket(scratch);
    clear_ranking(shared);
    if (shared->ticket == 0) before[0] = scan_group(counts[pass * RADIX + (ME ^ flip)], &unused, &shared->scan);
    SORT_TILE((ulong)shared->ticket * TILE);
#else
    Index total = 0;
    UNROLLED_FOR(d, DIGITS) {
        before[d] = total + COUNTS_OF_RUN(get_group_id(0))[OWN_DIGIT(d)];
        total += ((global Index *)counts)[OWN_DIGIT(d)];
    }
    total = scan_group(total, &unused, &shared->scan);
    UNROLLED_FOR(d, DIGITS) before[d] += total;
    for (ulong start = RUN_START; start < RUN_END; start += TILE) {
        clear_ranking(shared);
        SORT_TILE(start);
        SYNC();
    }
#endif
}
