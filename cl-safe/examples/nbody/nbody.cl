// The bodies that a work-group keeps in local memory at a time.
#define TILE 64
// Keeps the force between two close bodies finite.
#define SOFTENING 0.05f

// A star.
typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} Body;

// Moves every body one step on, under the gravity of all the others.
__attribute__((reqd_work_group_size(TILE, 1, 1)))
kernel void advance(float dt, // the length of the step
                    global const Body *from, global Body *to) {
    local float4 tile[TILE];
    Body body = from[get_global_id(0)];
    float3 pull = 0;
    for (size_t first = 0; first < get_global_size(0); first += TILE) {
        Body other = from[first + get_local_id(0)];
        tile[get_local_id(0)] = (float4)(other.position, other.mass);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < TILE; i++) {
            float3 way = tile[i].xyz - body.position;
            float nearness = rsqrt(dot(way, way) + SOFTENING * SOFTENING);
            pull += way * (tile[i].w * nearness * nearness * nearness);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    body.velocity += pull * dt;
    body.position += body.velocity * dt;
    to[get_global_id(0)] = body;
}
