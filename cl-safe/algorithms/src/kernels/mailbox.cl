// Messages between the work-groups of one launch.
//
// A mailbox is one 64-bit word, so a reader never sees half of a message and needs no fence. Its
// top 24 bits are a tag: the launch's epoch and a status. What earlier launches left there has
// other epochs, so nothing has to be cleared between launches.
//
// Waiting for a message is safe only for a group that has started, on a device that keeps running
// the groups it has started. So groups take tickets, and wait only for lower ones.
#ifdef LOOK_BACK

// A tile's own total, or the total of all the tiles up to and including it.
#define OWN_TOTAL 1u
#define RUNNING_TOTAL 2u

// The first word of the scratch memory counts the tickets. The mailboxes start a cache line later.
#define MAILBOXES(scratch) ((global volatile ulong *)(scratch) + 16)

// Returns 0 to the first group that asks, 1 to the second, and so on. The last resets the count.
INLINE uint take_ticket(global ulong *scratch) {
    uint ticket = atomic_inc((global volatile uint *)scratch);
    if (ticket == get_num_groups(0) - 1) atomic_xchg((global volatile uint *)scratch, 0);
    return ticket;
}

// `content` is below 2^40.
INLINE void post(global volatile ulong *mailbox, uint epoch, uint status, ulong content) {
    ulong message = (ulong)(epoch << 2 | status) << 40 | content;
#ifdef PTX
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" :: "l"(mailbox), "l"(message) : "memory");
#else
    *mailbox = message;
#endif
}

INLINE ulong peek(global volatile ulong *mailbox) {
#ifdef PTX
    ulong message;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(message) : "l"(mailbox) : "memory");
    return message;
#else
    return *mailbox;
#endif
}

// A message vouches for other memory only with one of these before its `post` and after its `peek`.
INLINE void fence(void) {
#ifdef PTX
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

// Asking too often slows down the memory that the other groups are waiting for.
INLINE void pause(uint nanoseconds) {
#ifdef PTX
    if (nanoseconds) asm volatile("nanosleep.u32 %0;" :: "r"(nanoseconds));
#endif
}

// Returns 0 for a message of another launch.
INLINE uint status_of(ulong message, uint epoch) {
    uint status = (uint)(message >> 40) ^ epoch << 2;
    return status <= RUNNING_TOTAL ? status : 0;
}

INLINE ulong content_of(ulong message) { return message & ((1ul << 40) - 1); }

#endif
