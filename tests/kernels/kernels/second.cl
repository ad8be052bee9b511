#include "lib/shared.h"

#define TILE 8

kernel void weigh(global const body_t *body, global real *mass) { *mass = body->mass; }
