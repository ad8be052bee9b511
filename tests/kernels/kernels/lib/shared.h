#pragma once

#ifndef REAL
#define REAL float
#endif
typedef REAL real;

/// A point with a weight.
typedef struct {
    float3 position;
    real mass; // in <kilograms>
    int tags[2][3];
} body_t;
