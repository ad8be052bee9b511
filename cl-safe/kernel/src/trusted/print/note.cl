#define NOTE(holds, check, first, second, loop) \
    loop##_holds &= holds; \
    if (!loop##_holds & !loop##_check) loop##_check = check, loop##_first = first, loop##_second = second;
