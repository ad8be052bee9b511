#include <shared.h>
#include "lib/shared.h"

// The side of a tile.
#define TILE 4
#define AREA (TILE * TILE)
#define EPSILON 1e-3f
#define MASK 0xFFFFFFFFFFUL
#define NOT_A_NUMBER get_global_id(0)
#define GLOBAL global
// Generated code has a list of sources too.
#define SOURCES 2
constant short OFFSET = -7;

enum mode { MODE_ADD, MODE_SUBTRACT = 5 };
typedef enum { LOW = -1, HIGH } level;

struct __attribute__((packed)) record { uchar kind; uint count; };
typedef struct __attribute__((packed, aligned(4))) { char c; float4 v; body_t b; } Mixed;
typedef union { float f; uint bits; uchar bytes[8]; } Value;
typedef struct { global int *next; bool is_set; struct { short a, b; }; Value type; } Node;
typedef global const int *int_pointer;
typedef int row[2];

/* Adds to the mass of every body.
 *
 *     this is no doctest
 */
kernel void weigh(real extra, global const body_t *from, GLOBAL body_t *to) {
    size_t i = get_global_id(0);
    to[i] = from[i];
    to[i].mass += SCALE * extra;
    to[i].tags[1][2] = OFFSET;
}

__attribute__((reqd_work_group_size(TILE, 1, 1)))
kernel void reverseTiles(constant int *in, // what to reverse
                         global int *type, local int *N, enum mode n) {
    N[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    type[get_global_id(0)] = N[TILE - 1 - get_local_id(0)] - n;
}

kernel void unpack(struct record packed, global Mixed *mixed, global Node *node, level length) {
    mixed->v.w = packed.count;
    mixed->b.mass = packed.kind;
    node->type.f = 2.0f;
    node->b = node->is_set + length;
}

kernel void anything(global const void *from, global uchar *to, int_pointer maybe, global const row *rows) {
    *to = ((global const uchar *)from)[1] + (maybe ? *maybe : 100) + rows[1][1];
}

kernel void sample(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    write_imageui(to, (int2)(0, 0), read_imageui(from, sampler, (int2)(1, 0)));
}

kernel void halve(global half *x) { vstore_half(vload_half(0, x) / 2, 0, x); }

kernel void step(global int *to) { *to = 9; }

kernel void many(global int *sum, int a0, int a1, int a2, int a3, int a4, int a5, int a6, int a7, int a8,
                 int a9, int b0, int b1, int b2, int b3, int b4, int b5, int b6, int b7, int b8, int b9,
                 int c0, int c1, int c2, int c3, int c4, int c5, int c6, int c7, int c8, int c9) {
    *sum = a0 + a1 + a2 + a3 + a4 + a5 + a6 + a7 + a8 + a9 + b0 + b1 + b2 + b3 + b4 + b5 + b6 + b7 + b8 + b9
        + c0 + c1 + c2 + c3 + c4 + c5 + c6 + c7 + c8 - c9;
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { double value; } Precise;
kernel void third(global Precise *x) { x->value /= 3; }
#endif
