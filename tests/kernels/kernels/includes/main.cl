// Each element of `to` has the result of one way to include a file.
#define QUOTED(name) #name
#define PART(name) QUOTED(parts/name.h)
#ifdef OTHER_TABLE
#define TABLE "parts/ten.h"
#else
#define TABLE <one.h>
#endif

constant int numbers[] = {
#include TABLE
    ,
#define NAME one
#define NAMED(name) PART(name)
#include NAMED(NAME)
    ,
#undef NAME
#define NAME ten
#include NAMED(NAME)
    ,
#if __has_include("parts/one.h") && !__has_include("parts/absent.h")
    5,
#else
    0,
#endif
};

kernel void tell(global int *to) {
    for (int at = 0; at < 4; at++) to[at] = numbers[at];
    int total = 0;
#include "parts/guarded.h"
#include "parts/guarded.h"
#undef GUARDED
#include "parts/guarded.h"
    to[4] = total;
    total = 0;
#include "parts/itself.h"
    to[5] = total;
    total = 0;
#include "parts/once_if_asked.h"
#define ASKED
#include "parts/once_if_asked.h"
#include "parts/../parts/once_if_asked.h"
    to[6] = total;
}
