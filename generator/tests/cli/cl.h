/* A small header in the style of Khronos', with one of everything. */
#ifndef SMALL_CL_H
#define SMALL_CL_H

#include <stdint.h>

#define CL_VERSION_2_0 1
#define CL_API_SUFFIX__VERSION_1_1

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef cl_ulong cl_bitfield;
typedef cl_uint cl_bool;
typedef cl_uint cl_device_info;
typedef cl_bitfield cl_device_type;
typedef cl_uint cl_lamp_colour;
typedef struct _cl_device_id *cl_device_id;

typedef struct _cl_lamp {
    cl_lamp_colour colour;
    union {
        cl_device_id device;
        void *owner;
    };
} cl_lamp;

/* Error Codes */
#define CL_SUCCESS 0
#define CL_LAMP_BROKEN -7

/* cl_device_type - bitfield */
#define CL_DEVICE_TYPE_CPU (1 << 1)
/* reserved (1 << 2) */
#define CL_DEVICE_TYPE_HUGE ((cl_bitfield)1 << 40)

/* cl_lamp_colour */
#define CL_LAMP_COLOUR_RED 0x1

/* cl_device_info */
#define CL_DEVICE_TYPE 0x1000
#ifdef CL_VERSION_2_0
#define CL_DEVICE_MAX_PIPE_ARGS 0x1055
#endif

/* Others */
#define CL_LAMP_GAIN 1.5f
#define CL_LAMP_ALL SIZE_MAX

extern cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name,
    size_t param_value_size, void *param_value, size_t *param_value_size_ret);

extern cl_int clLightLamps(cl_uint num_lamps, const cl_lamp *lamps) CL_API_SUFFIX__VERSION_1_1;

#endif
