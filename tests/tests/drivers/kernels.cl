// The kernels that most tests share. Each has an argument, or NVIDIA would give no argument info.

kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void set(global uint *to) { *to = 42; }

// Two of these give another result in the other order.
kernel void fold(global uint *x, uint n) {
    size_t i = get_global_id(0);
    x[i] = x[i] * 31 + n;
}

kernel void mirror(global uint *to, local uint *row) {
    size_t x = get_local_id(0);
    row[x] = get_global_id(0) + 100 * get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    to[get_global_id(1) * 4 + get_group_id(0) * 2 + x] = row[1 - x];
}

kernel void place(global uint *to) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    to[x + 2 * y + 4 * z] = x + 10 * y + 100 * z;
}

kernel void or_nine(global const uint *from, global uint *to) { *to = from ? *from : 9; }

typedef float real;
typedef struct { float3 position; real mass; uint tags[3]; } Body;

kernel void attract(Body sun, global Body *body, global real *size) {
    body->position += sun.position * sun.mass;
    body->tags[2] = sun.tags[1];
    *size = sizeof(Body);
}

kernel void vectors(char2 a, ushort3 b, long4 c, float8 d, int16 e, global float3 *to) {
    to[0] = (float3)(a.y, b.z, c.w);
    to[1] = (float3)(d.s7, e.sf, a.x);
}

#define LAYOUT(T) *to++ = sizeof(T); *to++ = __alignof__(T);
#define LAYOUTS(T) LAYOUT(T) LAYOUT(T##2) LAYOUT(T##3) LAYOUT(T##4) LAYOUT(T##8) LAYOUT(T##16)

kernel void layouts(global uint *to) {
    LAYOUTS(char) LAYOUTS(uchar) LAYOUTS(short) LAYOUTS(ushort) LAYOUTS(int) LAYOUTS(uint)
    LAYOUTS(long) LAYOUTS(ulong) LAYOUTS(float)
#ifdef cl_khr_fp64
    LAYOUTS(double)
#endif
}

kernel void halve(global half *x) { vstore_half(vload_half(0, x) / 2, 0, x); }

kernel void sample(read_only image2d_t from, sampler_t how, float2 at, global float4 *to) {
    *to = read_imagef(from, how, at);
}

kernel void paint(write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(to, at, (uint4)(at.x, at.y, 7, 9));
}

kernel void seconds(
    read_only image1d_t line, read_only image1d_buffer_t buffer, read_only image1d_array_t lines,
    read_only image2d_array_t planes, read_only image3d_t volume, global uint *to
) {
    to[0] = read_imageui(line, 1).x;
    to[1] = read_imageui(buffer, 1).x;
    to[2] = read_imageui(lines, (int2)(0, 1)).x;
    to[3] = read_imageui(planes, (int4)(0, 0, 1, 0)).x;
    to[4] = read_imageui(volume, (int4)(0, 1, 1, 0)).x;
}

kernel void twice(global const uint *from, global uint *to) {
    to[get_global_id(0)] = 2 * from[get_global_id(0)];
}
