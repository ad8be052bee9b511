// The operation of a reduction, a scan or a filter, made of what the host generates.
//
// SET_IDENTITY and SET_START fill in the variable `value`. An operation with no known identity gets a
// member IS_EMPTY instead, so that the user's function never sees a made-up value. A segmented one
// gets a member STARTS, which counts the segments that start in a value. EACH_TOTAL lists the fields
// that the total of all the elements goes to.

#ifdef FILTERS
// A filter's `Value` counts the elements that it keeps.
typedef struct {
    Value count;
    Outputs outputs;
} Item;
#define VALUE_OF(item) (item).count
#else
typedef Value Item;
#define VALUE_OF(item) (item)
#endif

EVALUATION Item evaluate(ulong i, Inputs inputs PARAMETERS);
#ifdef ADDS
// Integers are added as `ulong`s, whose overflow is defined. The compiler drops the unused bits.
#define ADD_MEMBER(type, name) \
    a.name = (type)0.5f != 0 ? (type)(a.name + b.name) : (type)((ulong)a.name + (ulong)b.name);
INLINE Value operate(Value a, Value b PARAMETERS) {
    EACH_MEMBER(ADD_MEMBER)
    return a;
}
#else
EVALUATION Value operate(Value a, Value b PARAMETERS);
#endif

INLINE Value identity(ulong i PARAMETERS) {
    Value value = {0};
    SET_IDENTITY
    return value;
}

INLINE Value join(Value a, Value b PARAMETERS) {
#ifdef IS_EMPTY
    if (a.IS_EMPTY) return b;
    if (b.IS_EMPTY) return a;
#endif
    return operate(a, b ARGUMENTS);
}

// The count of starts never depends on the user's function, so it is right whatever that does.
INLINE Value combine(Value a, Value b PARAMETERS) {
#ifdef STARTS
    Value joined = b;
    if (b.STARTS == 0) joined = join(a, b ARGUMENTS);
    joined.STARTS = a.STARTS + b.STARTS;
    return joined;
#else
    return join(a, b ARGUMENTS);
#endif
}

// The start value goes in front of a total only as that leaves the kernel, so it counts once.
INLINE Value after_start(Value total PARAMETERS) {
#ifdef SET_START
    Value value = {0};
    SET_START
    return join(value, total ARGUMENTS);
#else
    return total;
#endif
}

INLINE void store_total(ulong at, Value total PARAMETERS) {
    Value value = after_start(total ARGUMENTS);
#ifndef FILTERS
    EACH_OUTPUT(STORE_ONE)
#endif
}

#define SEND_MEMBER(type, name) *results++ = PASTE(as_, BITS_OF_##type)((type)value.name);
#define BITS_OF_char uchar
#define BITS_OF_uchar uchar
#define BITS_OF_short ushort
#define BITS_OF_ushort ushort
#define BITS_OF_int uint
#define BITS_OF_uint uint
#define BITS_OF_float uint
#define BITS_OF_long ulong
#define BITS_OF_ulong ulong
#define BITS_OF_double ulong

// Takes the total of all the elements to wherever it is wanted.
INLINE void deliver(Value total PARAMETERS) {
#if defined(EACH_TOTAL)
    ulong at = 0;
    Value value = after_start(total ARGUMENTS);
    EACH_TOTAL(STORE_ONE)
#elif defined(STARTS)
    *RESULTS = total.STARTS;
#elif defined(SENDS_TOTAL)
    global ulong *results = RESULTS;
    Value value = after_start(total ARGUMENTS);
    EACH_MEMBER(SEND_MEMBER)
#endif
}
