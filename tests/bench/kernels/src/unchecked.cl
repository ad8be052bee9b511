// The kernels of `kernels.rs`, as one writes them for speed: indices of 32 bits, `restrict`, and no checks.

kernel void saxpy(float a, global const float *restrict x, global float *restrict y, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = fma(a, x[i], y[i]);
}

kernel void gather(global const float *restrict from, global const uint *restrict at, global float *restrict to, int n) {
    int i = get_global_id(0);
    if (i < n) to[i] = from[at[i]];
}

kernel void stencil(global const float *restrict from, global float *restrict to, int rows, int columns) {
    int x = get_global_id(0), y = get_global_id(1), i = y * columns + x;
    if (x >= columns || y >= rows) return;
    if (x == 0 || y == 0 || x + 1 == columns || y + 1 == rows) to[i] = from[i];
    else to[i] = 0.25f * (from[i - columns] + from[i - 1] + from[i + 1] + from[i + columns]);
}

static float3 pull(float4 own, float4 other, float3 sum) {
    float3 d = other.xyz - own.xyz;
    float inverse = rsqrt(fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, 0.01f))));
    return sum + d * (other.w * inverse * inverse * inverse);
}

kernel void nbody(global const float4 *restrict bodies, global float *restrict force, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float4 own = bodies[i];
    float3 sum = 0;
    for (int k = 0; k < n; k++) sum = pull(own, bodies[k], sum);
    force[i] = sum.x + sum.y + sum.z;
}

kernel void sparse(global const uint *restrict starts, global const uint *restrict columns, global const float *restrict values,
                   global const float *restrict x, global float *restrict y, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float sum = 0;
    for (int k = starts[i], end = starts[i + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[i] = sum;
}

kernel void mandelbrot(float step, global uint *restrict rounds, int rows, int columns) {
    int column = get_global_id(0), row = get_global_id(1), round = 0;
    if (column >= columns || row >= rows) return;
    float real = fma(column, step, -2.0f), imaginary = fma(row, step, -1.25f), x = 0, y = 0;
    for (; round < 256 && fma(x, x, y * y) <= 4; round++) {
        float next = fma(x, x, fma(y, -y, real));
        y = fma(x + x, y, imaginary);
        x = next;
    }
    rounds[row * columns + column] = round;
}

kernel void search(uint seed, uint below, global uint *restrict found, global uint *restrict count, uint n) {
    uint i = get_global_id(0), a = i, b = seed, c = 0x61707865, d = 0x3320646E;
    if (i >= n) return;
    #pragma unroll
    for (int round = 0; round < 16; round++) {
        a += b, d = rotate(d ^ a, 16u), c += d, b = rotate(b ^ c, 12u);
        a += b, d = rotate(d ^ a, 8u), c += d, b = rotate(b ^ c, 7u);
    }
    if (a < below) found[atomic_inc(count)] = i;
}

kernel void blur(read_only image2d_t from, write_only image2d_t to, int rows, int columns) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= columns || at.y >= rows) return;
    float4 sum = 0;
    for (int down = -2; down <= 2; down++)
        for (int right = -2; right <= 2; right++) sum += read_imagef(from, edge, at + (int2)(right, down));
    write_imagef(to, at, sum * 0.04f);
}

// The sizes of these are multiples of their groups.

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void tiled_nbody(global const float4 *restrict bodies, global float *restrict force, int n) {
    local float4 near[256];
    float4 own = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int start = 0; start < n; start += 256) {
        near[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 256; k++) sum = pull(own, near[k], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    force[get_global_id(0)] = sum.x + sum.y + sum.z;
}

kernel __attribute__((reqd_work_group_size(32, 16, 1)))
void tiled_stencil(global const float *restrict from, global float *restrict to, int rows, int columns) {
    local float near[22][38];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 32 - 3, top = get_group_id(1) * 16 - 3;
    #pragma unroll
    for (int i = 0; i < 32; i += 16)
        #pragma unroll
        for (int j = 0; j < 64; j += 32) {
            uint row = top + y + i, column = left + x + j;
            if (y + i < 22 && x + j < 38) near[y + i][x + j] = row < rows && column < columns ? from[row * columns + column] : 0;
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int i = 0; i < 7; i++)
        for (int j = 0; j < 7; j++) sum += near[y + i][x + j];
    to[(top + 3 + y) * columns + left + 3 + x] = sum;
}

kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void histogram(global const uint *restrict words, global uint *totals, int n) {
    local uint counts[256];
    counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int at = get_global_id(0); at < n; at += get_global_size(0)) {
        uint word = words[at];
        for (int shift = 0; shift < 32; shift += 8) atomic_inc(counts + (word >> shift & 255));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(totals + get_local_id(0), counts[get_local_id(0)]);
}
