// Comes before each of the C files.

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) if ((call) != 0) fail(#call)
#define REPEAT for (size_t i = 0; i < times; i++)

__attribute__((noreturn)) static void fail(const char *call) {
    fprintf(stderr, "error: %s failed\n", call);
    exit(1);
}

