// NVIDIA's compiler negates the least `short` to 32768 unless the narrowing is hidden from it.
static short as_low_short(uint x) {
#ifdef __NV_CL_C_VERSION
    asm("bfe.s32 %0, %0, 0, 16;" : "+r"(x));
#endif
    return x;
}
