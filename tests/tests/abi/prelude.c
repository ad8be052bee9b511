/* Prints values in the form that facts.rs expects. */

#include <all.h>

int printf(const char *, ...);

static void integer(unsigned long long value, int bits) {
    printf("%llu\n", value << (64 - bits) >> (64 - bits));
}

static void real(double value, int size) {
    union { double value; unsigned long long bits; } both = {value};
    printf("%llu %d\n", value != value ? 1 : both.bits, size);
}

