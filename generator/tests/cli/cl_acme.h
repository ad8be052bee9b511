/* A vendor's own header. */
#include <CL/cl.h>
#include <acme/sdk.h>

typedef cl_bitfield cl_fan_modes_acme;

typedef struct _cl_fan_acme {
    cl_uint speed;
    char label[12];
} cl_fan_acme;

/* cl_fan_modes_acme - bitfield */
#define CL_FAN_MODE_QUIET_ACME (1 << 0)

/* cl_device_info */
#define CL_DEVICE_FAN_MODES_ACME 0x7100
#define CL_DEVICE_FANS_ACME 0x7101

extern cl_int clSetFanACME(cl_device_id device, AcmeCase *enclosure, float duty, cl_fan_acme fan);
