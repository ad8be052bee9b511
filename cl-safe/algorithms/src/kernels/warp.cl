// Exchanges between the LANES consecutive work items that form a warp. Every lane of a warp has to
// make each call. Shuffles and ballots exist only if the host defines HAS_WARPS.

#define WARPS (GROUP / LANES)
#define LANE (ME % LANES)
#define WARP (ME / LANES)

#if defined(PTX)

// Returns the `word` of the given lane.
INLINE uint shuffle_word(uint word, uint lane) {
    uint theirs;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(theirs) : "r"(word), "r"(lane));
    return theirs;
}

// Returns the mask of the lanes whose `vote` is true.
INLINE uint ballot(bool vote) {
    uint mask;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(mask) : "r"((uint)vote));
    return mask;
}

// Returns the mask of the lanes whose `word` agrees with this lane's in the given `bit`.
INLINE uint agreeing_lanes(uint word, uint bit) {
    uint mask;
    asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                 "  vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                 : "=r"(mask) : "r"(word), "r"(bit));
    return mask;
}

// Orders the lanes' accesses to local memory.
INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

#elif defined(HAS_WARPS)
#define ALL_LANES (~0u >> (32 - LANES))

// A large sub-group holds several warps.
INLINE uint shuffle_word(uint word, uint lane) {
    return sub_group_shuffle(word, get_sub_group_local_id() / LANES * LANES + lane % LANES);
}

INLINE uint ballot(bool vote) {
    uint4 masks = sub_group_ballot(vote);
    uint first = get_sub_group_local_id() / LANES * LANES;
    uint word = first < 32 ? masks.s0 : first < 64 ? masks.s1 : first < 96 ? masks.s2 : masks.s3;
    return word >> first % 32 & ALL_LANES;
}

INLINE uint agreeing_lanes(uint word, uint bit) {
    uint mask = ballot(word & bit);
    return word & bit ? mask : mask ^ ALL_LANES;
}
#endif

// Returns the lowest lane in a mask that is not empty.
INLINE uint first_lane(uint mask) { return popcount((mask & -mask) - 1); }

// Without sub-groups, this is a barrier for the whole group.
#if defined(SUB_GROUPS)
INLINE void sync_warp(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }
#elif !defined(PTX)
#define sync_warp() SYNC()
#endif
