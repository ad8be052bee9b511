kernel void axpy(float a, global const float *x, global float *y, uint rounds) {
    size_t i = get_global_id(0);
    float value = x[i];
    for (uint round = 0; round < rounds; round++) value = 0.5f * value + 0.5f * x[i];
    y[i] = a * value;
}
