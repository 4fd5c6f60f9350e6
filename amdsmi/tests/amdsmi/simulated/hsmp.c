// Preloaded, this puts the test's files and its `hsmp_driver` in the place of the host's CPUs.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Answers a message, and returns 0 or an `errno`.
int (*hsmp_driver)(void *message);

static const char *moved(const char *path) {
    static const char *const starts[] = {
        "/dev/hsmp", "/dev/cpu/", "/proc/cpuinfo", "/sys/class/hwmon", "/sys/devices/system/cpu/",
        "/sys/devices/platform/", "/sys/module/amd_hsmp", "/sys/module/hsmp_common",
    };
    static __thread char buffer[PATH_MAX];
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (!strncmp(path, starts[i], strlen(starts[i]))) {
            snprintf(buffer, sizeof buffer, "%s%s", getenv("HSMP_ROOT"), path);
            return buffer;
        }
    return path;
}

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int access(const char *path, int mode) { return NEXT(access)(moved(path), mode); }
DIR *opendir(const char *path) { return NEXT(opendir)(moved(path)); }
FILE *fopen(const char *path, const char *mode) { return NEXT(fopen)(moved(path), mode); }
FILE *fopen64(const char *path, const char *mode) { return NEXT(fopen64)(moved(path), mode); }

int open(const char *path, int flags, int mode) {
    const int writes = 3;
    if (!strcmp(path, "/dev/hsmp") && flags & writes && geteuid()) return errno = EACCES, -1;
    return NEXT(open)(moved(path), flags, mode);
}
int open64(const char *path, int flags, int mode) { return open(path, flags, mode); }
int __open_2(const char *path, int flags) { return open(path, flags, 0); }
int __open64_2(const char *path, int flags) { return open(path, flags, 0); }

int ioctl(int file, unsigned long request, void *argument) {
    if ((request & 0xffff) != 0xf800) return NEXT(ioctl)(file, request, argument);
    int error = hsmp_driver(argument);
    return error ? (errno = error, -1) : 0;
}
