// What every kernel starts with. The host defines GROUP, the number of work items in a work-group.

// Oclgrind prints a count of the warnings to the terminal, whatever the build options say.
#pragma clang diagnostic ignored "-Weverything"

// A fused multiply-add rounds differently from Rust, and differently from one kernel to the next.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(OCLGRIND) && !defined(__OPTIMIZE__)
// Inlining leaves notes for the optimiser, which Oclgrind cannot run.
#define INLINE static
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define PASTE_NOW(a, b) a##b
#define PASTE(a, b) PASTE_NOW(a, b)

// A private array stays in registers only if every loop over it is unrolled.
#define UNROLLED_FOR(index, count) _Pragma("unroll") for (uint index = 0; index < (count); index++)

#ifdef PIN_SUB_GROUPS
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), intel_reqd_sub_group_size(LANES)))
#elif defined(LIMITS_REGISTERS)
// NVIDIA's compiler ignores its limit on registers for a kernel with a required size.
#define KERNEL kernel
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif

// ME is a work item's index in its group, and SYNC is a barrier for local memory.
#if GROUP == 1
#define ME 0u
#define SYNC()
#else
#ifdef SUB_GROUPS
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
// OpenCL does not say which local IDs form a sub-group, so the index is made from the sub-group's.
#define ME (get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id())
#else
#define ME ((uint)get_local_id(0) % 1024)
#endif
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// The host describes each of its structs as a list of members, such as `X(float, m0) X(uint, m1)`.
#ifdef LLVMPIPE
// Rusticl 22.3 garbles copies of a struct that has padding, or a member of less than 4 bytes. So
// each member fills 8 bytes.
#define DECLARE_MEMBER(type, name) __typeof__(+(type)0) name IF_NARROW_##type(COMMA name##_filler);
#define COMMA ,
#define IF_NARROW_char(text) text
#define IF_NARROW_uchar(text) text
#define IF_NARROW_short(text) text
#define IF_NARROW_ushort(text) text
#define IF_NARROW_int(text) text
#define IF_NARROW_uint(text) text
#define IF_NARROW_float(text) text
#define IF_NARROW_long(text)
#define IF_NARROW_ulong(text)
#define IF_NARROW_double(text)
#else
#define DECLARE_MEMBER(type, name) type name;
#endif
