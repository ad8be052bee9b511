#ifdef ASKED
#pragma once
#endif
total++;
