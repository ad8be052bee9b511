// The built-in functions give wrong results for `long` on Rusticl and on Oclgrind.
static long add_sat_long(long a, long b) {
    long sum = (ulong)a + (ulong)b;
    return ((a ^ sum) & (b ^ sum)) < 0 ? (a >> 63) ^ LONG_MAX : sum;
}
static long sub_sat_long(long a, long b) {
    long difference = (ulong)a - (ulong)b;
    return ((a ^ b) & (a ^ difference)) < 0 ? (a >> 63) ^ LONG_MAX : difference;
}
