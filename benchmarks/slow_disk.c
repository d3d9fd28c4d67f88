/* Preloaded by slow_disk.py. Each flush to disk takes FLUSH_DELAY_MS longer, and is still carried out. */

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void wait_for_disk(void) {
    usleep(1000 * atoi(getenv("FLUSH_DELAY_MS")));
}

int fsync(int file) {
    wait_for_disk();
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    wait_for_disk();
    return syscall(SYS_fdatasync, file);
}
