/* A library to preload. It kills the process just before its Nth change under a folder.
   KILL_AT gives N, and KILL_UNDER a part of the folder's path. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void change(const char *path) {
    static int changes;
    if (strstr(path, getenv("KILL_UNDER")) && ++changes == atoi(getenv("KILL_AT")))
        raise(SIGKILL);
}

static void change_through(int file) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0)
        change(path);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int rename(const char *from, const char *to) {
    change(to);
    return REAL(rename)(from, to);
}

int unlink(const char *path) {
    change(path);
    return REAL(unlink)(path);
}

int unlinkat(int folder, const char *name, int flags) {
    change_through(folder);
    return REAL(unlinkat)(folder, name, flags);
}

ssize_t write(int file, const void *bytes, size_t count) {
    change_through(file);
    return REAL(write)(file, bytes, count);
}
