#ifndef GUARDED
#define GUARDED
total++;
#endif
