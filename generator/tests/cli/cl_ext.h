#include <CL/cl.h>
#include <d3d11.h>

#define cl_acme_glow 1
#define CL_ACME_GLOW_EXTENSION_NAME "cl_acme_glow"

/* cl_lamp_colour */
#define CL_LAMP_COLOUR_GREEN_ACME 0x4000

extern cl_int clGlowACME(ID3D11Buffer *buffer, void (*pfn_notify)(void *user_data), void *user_data);

#if defined(CL_ENABLE_BETA_EXTENSIONS)
#define cl_acme_flicker 1
#define CL_ACME_FLICKER_EXTENSION_VERSION 0x9002

extern cl_int clFlickerACME(cl_device_id device);
#endif
