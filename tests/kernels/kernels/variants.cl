#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define JOIN(a, b) a##b
#define VECTOR(scalar, n) JOIN(scalar, n)
#define ONE ((REAL)1)
#define LANES 4
// The marker of a variant has this name too.
#define F32 32

typedef struct { VECTOR(REAL, 4) position; REAL mass; int id; } Body;
typedef struct { int calls; } Counter;

kernel void scale(REAL by, global Body *bodies, global Counter *counter) {
    bodies[get_global_id(0)].position *= by + ONE;
    atomic_inc(&counter->calls);
}
