total += __INCLUDE_LEVEL__;
#if __INCLUDE_LEVEL__ < 5
#include "itself.h"
#endif
