// Exchanges between the 32 consecutive work items that form a warp. Every lane of a warp has to
// make each call. They exist only with PTX or sub-groups, which HAS_WARPS tells.

#define LANES 32
#define WARPS (GROUP / LANES)
#define LANE (ME % LANES)
#define WARP (ME / LANES)

#if defined(PTX)
#define HAS_WARPS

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

#elif defined(SUB_GROUPS)
#define HAS_WARPS

// A sub-group of 64 or 128 work items holds several warps.
INLINE uint shuffle_word(uint word, uint lane) {
    return sub_group_shuffle(word, get_sub_group_local_id() / LANES * LANES + lane % LANES);
}

INLINE uint ballot(bool vote) {
    uint4 masks = sub_group_ballot(vote);
    uint warp = get_sub_group_local_id() / LANES;
    return warp == 0 ? masks.s0 : warp == 1 ? masks.s1 : warp == 2 ? masks.s2 : masks.s3;
}

INLINE uint agreeing_lanes(uint word, uint bit) {
    uint mask = ballot(word & bit);
    return word & bit ? mask : ~mask;
}

INLINE void sync_warp(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }
#endif
