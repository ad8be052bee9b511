// This follows helpers.cl, and every build gives it COUNT and GAIN.
#define LAST (COUNT - 1)
#ifndef SIDE
#define SIDE 4
#endif
#define TENTH 0.1
#define NO_SIGN -0.0f
#define ALL_BITS 0xFFFFFFFFu
#define ENDLESS INFINITY
enum { AREA = SIDE * SIDE };

// No kernel takes it, but one could cast a pointer to it.
typedef struct {
    char kind;
#ifdef WITH_FLAG
    char flag;
#endif
    int width;
} Shape;

__attribute__((reqd_work_group_size(COUNT, 1, 1)))
kernel void amplify(global real *from, global real *dark, global real *to) {
    int at = get_global_id(0);
    global real *reversed = from + LAST - at;
    to[at] = GAIN * *reversed - (dark ? element(dark, at) : 0);
}

kernel void corner(global const int (*fixed)[SIDE], global int (*given)[COUNT]) {
    given[1][0] = fixed[1][0];
}

#ifdef __NV_CL_C_VERSION
kernel void only_nvidia(global int *to) { *to = 1; }
#endif
