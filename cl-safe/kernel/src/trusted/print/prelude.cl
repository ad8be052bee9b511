#pragma clang diagnostic ignored "-Weverything"
#pragma OPENCL FP_CONTRACT OFF
