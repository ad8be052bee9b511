// Reads single elements, and finds their segments. If the host defines SEGMENTS, their number, the
// segment `s` is from SEGMENT_START(s) up to SEGMENT_START(s + 1).

EVALUATION Value evaluate(ulong i, Inputs inputs PARAMETERS);

#define ELEMENT(index) element(index ARGUMENTS)
INLINE Value element(ulong i PARAMETERS) { return evaluate(i, load_one(i ARGUMENTS) ARGUMENTS); }

#ifdef SEGMENTS
// Returns the last segment that starts at or before the element `i`, or else 0.
INLINE ulong segment_of(ulong i PARAMETERS) {
    ulong found = 0;
    for (ulong left = SEGMENTS; left > 1; left -= left / 2) {
        if (SEGMENT_START(found + left / 2) <= i) found += left / 2;
    }
    return found;
}
#endif
