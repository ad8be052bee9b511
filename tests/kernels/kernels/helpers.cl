// The first part of a program. It has no include guard, and nothing includes it.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half real;
#else
typedef float real;
#endif

real element(global real *all, int at) { return all[at]; }
