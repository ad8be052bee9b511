// The functions that the host generates for a reduction, a scan or a filter.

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
INLINE Value identity(ulong i PARAMETERS);
INLINE Value combine(Value a, Value b PARAMETERS);
// Takes the total of all the elements to wherever it is wanted.
INLINE void deliver(Value total PARAMETERS);
