// The macros of `type_probe.rs`. A class is a number's place in its `SCALARS` times 6, plus the place
// of the vector's length. A compiler without `__has_builtin` is no relative of clang, and gives only sizes.
#ifdef __has_builtin
#pragma clang diagnostic ignored "-Weverything"
#ifdef __cplusplus
#define CL_SAFE_IS(T, U) __is_same(T, U)
#else
#define CL_SAFE_IS(T, U) __builtin_types_compatible_p(T, U)
#endif
#define CL_SAFE_VECTORS(T, S, at) CL_SAFE_IS(T, S##2) ? at + 1 : CL_SAFE_IS(T, S##3) ? at + 2 : \
    CL_SAFE_IS(T, S##4) ? at + 3 : CL_SAFE_IS(T, S##8) ? at + 4 : CL_SAFE_IS(T, S##16) ? at + 5 :
#define CL_SAFE_FORMS(T, S, at) CL_SAFE_IS(T, S) ? at : CL_SAFE_VECTORS(T, S, at)
#ifdef cl_khr_fp16
#define CL_SAFE_HALF(T) CL_SAFE_FORMS(T, half, 48)
#else
#define CL_SAFE_HALF(T) CL_SAFE_IS(T, half) ? 48 :
#endif
#if defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(__opencl_c_fp64)
#define CL_SAFE_DOUBLE(T) CL_SAFE_FORMS(T, double, 60)
#else
#define CL_SAFE_DOUBLE(T)
#endif
#if __OPENCL_C_VERSION__ >= 200
#define CL_SAFE_ATOMIC(T) CL_SAFE_IS(T, atomic_int) ? 24 : CL_SAFE_IS(T, atomic_uint) ? 30 : CL_SAFE_IS(T, atomic_float) ? 54 :
#else
#define CL_SAFE_ATOMIC(T)
#endif
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_device_enqueue)
#define CL_SAFE_QUEUE(T) CL_SAFE_IS(T, queue_t) ? 71 :
#else
#define CL_SAFE_QUEUE(T)
#endif
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)
#define CL_SAFE_READS(T, I) CL_SAFE_IS(T, __read_only I) || CL_SAFE_IS(T, __read_write I)
#else
#define CL_SAFE_READS(T, I) CL_SAFE_IS(T, __read_only I)
#endif
#define CL_SAFE_SHAPE(T, I, at) CL_SAFE_READS(T, I) || CL_SAFE_IS(T, __write_only I) ? at :
// A compiler may refuse the type of a 3-D image that is written, so that one stays unknown.
#define CL_SAFE_IMAGE(T) (CL_SAFE_SHAPE(T, image1d_t, 72) CL_SAFE_SHAPE(T, image1d_array_t, 73) \
    CL_SAFE_SHAPE(T, image1d_buffer_t, 74) CL_SAFE_SHAPE(T, image2d_t, 75) \
    CL_SAFE_SHAPE(T, image2d_array_t, 76) CL_SAFE_READS(T, image3d_t) ? 77 : 68)
// An enum is compatible with its number, but not with another enum.
enum cl_safe_unsigned { cl_safe_zero };
enum cl_safe_signed { cl_safe_negative = -1 };
#define CL_SAFE_ENUM(T) CL_SAFE_IS(T, int) && !CL_SAFE_IS(T, enum cl_safe_signed) ? 256 + 24 : \
    CL_SAFE_IS(T, uint) && !CL_SAFE_IS(T, enum cl_safe_unsigned) ? 256 + 30 :
#define CL_SAFE_CLASS(T) (CL_SAFE_ENUM(T) CL_SAFE_IS(T, signed char) ? 0 : CL_SAFE_FORMS(T, char, 0) \
    CL_SAFE_FORMS(T, uchar, 6) CL_SAFE_FORMS(T, short, 12) CL_SAFE_FORMS(T, ushort, 18) \
    CL_SAFE_FORMS(T, int, 24) CL_SAFE_FORMS(T, uint, 30) CL_SAFE_FORMS(T, long, 36) CL_SAFE_FORMS(T, ulong, 42) \
    CL_SAFE_HALF(T) CL_SAFE_FORMS(T, float, 54) CL_SAFE_DOUBLE(T) CL_SAFE_ATOMIC(T) \
    CL_SAFE_QUEUE(T) CL_SAFE_IS(T, bool) ? 66 : __builtin_classify_type(*(T *)0) == 13 ? 67 : 68)
#define CL_SAFE_UNSIZED(T) (CL_SAFE_QUEUE(T) CL_SAFE_IS(T, sampler_t) ? 70 : 69)
#define CL_SAFE_ALIGN(T) __alignof__(T)
#else
#define CL_SAFE_CLASS(T) 68
#define CL_SAFE_IMAGE(T) 68
#define CL_SAFE_UNSIZED(T) 69
#define CL_SAFE_ALIGN(T) 1
#endif
