/* Preloaded into tourstop, makes one allocation or write fail, and lists what is never freed.

   FAULT_KIND is "memory", "library" or "disk". The event that fails is number FAULT_AT, from 1,
   among those with the stack FAULT_STACK, so that timing elsewhere does not move it. With
   FAULT_LASTS, all later events fail too. FAULT_REPORT names a file, which gets a line "leak STACK"
   for each leak and, if FAULT_AT is 0, "event STACK" for each event. A stack is four offsets in the
   executable.

   "memory" is tourstop's own allocations, made directly or through libc or jansson. "library" is
   those of ZeroMQ and libuv, whose stacks have offsets in them too, and which lists no leaks. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);
/* NOLINTEND(bugprone-reserved-identifier) */

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum { DEPTH = 16, KEPT_FRAMES = 4, BUCKETS = 1 << 12 };
enum { PROGRAM, INJECTOR, LIBC, JANSSON, ZEROMQ, LIBUV, CXX_RUNTIME, PARTS };

typedef struct stack {
    uintptr_t frames[KEPT_FRAMES];
} stack;

typedef struct block {
    struct block *next;
    void *memory;
    stack made_at;
} block;

static struct { uintptr_t base, size; } parts[PARTS];
static block *blocks[BUCKETS];
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread __attribute__((tls_model("initial-exec"))) bool busy;
static bool started, on_disk, in_library, lasts;
static atomic_long events;
static long fault_at;
static stack fault_stack;
static int report, full_disk;

static int note_part(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *names[PARTS] = {getenv("FAULT_OBJECT"),
                                "fault-injector",
                                "/libc.so",
                                "libjansson",
                                "libzmq",
                                "libuv",
                                "libstdc++"};
    for (int part = 0; part < PARTS; part++) {
        if (names[part] ? !strstr(object->dlpi_name, names[part]) : *object->dlpi_name) continue;
        parts[part].base = object->dlpi_addr;
        for (int i = 0; i < object->dlpi_phnum; i++)
            if (object->dlpi_phdr[i].p_type == PT_LOAD)
                parts[part].size = object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    }
    return 0;
}

static int part_of(const void *address) {
    int part = 0;
    while (part < PARTS && (uintptr_t)address - parts[part].base >= parts[part].size) part++;
    return part;
}

static bool is_library(int part) {
    return part == ZEROMQ || part == LIBUV;
}

/* Whether the call is of the kind that is to fail. */
static bool is_watched(stack *calls) {
    if (!started || busy) return false;
    void *frames[DEPTH];
    busy = true;
    int count = backtrace(frames, DEPTH), kept = 0;
    busy = false;
    *calls = (stack){0};
    for (int i = 0; i < count && kept < KEPT_FRAMES; i++) {
        int part = part_of(frames[i]);
        bool wanted = in_library ? is_library(part) : part == PROGRAM;
        bool passed =
            part == INJECTOR || part == LIBC || part == (in_library ? CXX_RUNTIME : JANSSON);
        if (!kept && !wanted && !passed) return false;
        if (wanted || part == PROGRAM)
            calls->frames[kept++] = (uintptr_t)frames[i] - parts[part].base - 1;
    }
    return kept > 0;
}

static void say(const char *what, const stack *calls) {
    busy = true;
    dprintf(report, "%s %zx %zx %zx %zx\n", what, calls->frames[0], calls->frames[1],
            calls->frames[2], calls->frames[3]);
    busy = false;
}

static bool is_due(const stack *calls) {
    if (!fault_at) say("event", calls);
    if (!fault_at || (lasts && events >= fault_at)) return fault_at;
    return !memcmp(calls, &fault_stack, sizeof *calls) && ++events == fault_at;
}

static block **bucket_of(const void *memory) {
    return &blocks[(uintptr_t)memory / 16 % BUCKETS];
}

static void remember(void *memory, const stack *calls) {
    block *entry = __libc_malloc(sizeof *entry);
    pthread_mutex_lock(&blocks_lock);
    *entry = (block){*bucket_of(memory), memory, *calls};
    *bucket_of(memory) = entry;
    pthread_mutex_unlock(&blocks_lock);
}

static void forget(const void *memory) {
    pthread_mutex_lock(&blocks_lock);
    block **place = bucket_of(memory);
    while (*place && (*place)->memory != memory) place = &(*place)->next;
    block *entry = *place;
    if (entry) *place = entry->next;
    pthread_mutex_unlock(&blocks_lock);
    __libc_free(entry);
}

static void *allocate(void *old, size_t size, size_t alignment, bool zeroed) {
    stack calls;
    bool ours = is_watched(&calls);
    if (ours && !on_disk && is_due(&calls)) {
        errno = ENOMEM;
        return NULL;
    }
    if (old) forget(old);
    void *memory = alignment ? __libc_memalign(alignment, size)
                   : zeroed  ? __libc_calloc(1, size)
                             : __libc_realloc(old, size);
    if (ours && memory && !in_library) remember(memory, &calls);
    return memory;
}

void *malloc(size_t size) {
    return allocate(NULL, size, 0, false);
}

void *calloc(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : allocate(NULL, total, 0, true);
}

void *realloc(void *old, size_t size) {
    return allocate(old, size, 0, false);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return allocate(NULL, size, alignment, false);
}

void free(void *memory) {
    if (memory) forget(memory);
    __libc_free(memory);
}

static bool disk_fails(void) {
    stack calls;
    if (!on_disk || !is_watched(&calls) || !is_due(&calls)) return false;
    errno = ENOSPC;
    return true;
}

static bool write_fails(int fd) {
    struct stat status;
    return on_disk && !fstat(fd, &status) && S_ISREG(status.st_mode) && disk_fails();
}

ssize_t write(int fd, const void *bytes, size_t size) {
    return write_fails(fd) ? -1 : NEXT(write)(fd, bytes, size);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset) {
    return write_fails(fd) ? -1 : NEXT(pwrite)(fd, bytes, size, offset);
}

int fdatasync(int fd) {
    return write_fails(fd) ? -1 : NEXT(fdatasync)(fd);
}

int mkdir(const char *path, mode_t mode) {
    return access(path, F_OK) && disk_fails() ? -1 : NEXT(mkdir)(path, mode);
}

int rename(const char *from, const char *to) {
    return disk_fails() ? -1 : NEXT(rename)(from, to);
}

/* libc's own writes cannot be caught, so the stream is sent to /dev/full. */
static FILE *spoil_if_due(FILE *stream) {
    int fd = stream ? fileno(stream) : -1;
    if (fd >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && write_fails(fd))
        dup2(full_disk, fd);
    return stream;
}

FILE *fopen(const char *path, const char *mode) {
    return spoil_if_due(NEXT(fopen)(path, mode));
}

int fflush(FILE *stream) {
    return NEXT(fflush)(spoil_if_due(stream));
}

int fclose(FILE *stream) {
    return NEXT(fclose)(spoil_if_due(stream));
}

__attribute__((constructor)) static void start(void) {
    const char *kind = getenv("FAULT_KIND"), *at = getenv("FAULT_AT");
    const char *path = getenv("FAULT_REPORT");
    if (!kind || !at || !path) abort();
    on_disk = !strcmp(kind, "disk");
    in_library = !strcmp(kind, "library");
    fault_at = strtol(at, NULL, 10);
    char *offsets = getenv("FAULT_STACK");
    for (int i = 0; offsets && i < KEPT_FRAMES; i++)
        fault_stack.frames[i] = strtoul(offsets, &offsets, 16);
    lasts = getenv("FAULT_LASTS");
    report = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    full_disk = open("/dev/full", O_WRONLY | O_CLOEXEC);
    unsetenv("LD_PRELOAD");     /* samplers are left alone */
    static char output[BUFSIZ]; /* else libc's own would seem to leak */
    setvbuf(stdout, output, _IOFBF, sizeof output);
    dl_iterate_phdr(note_part, NULL);
    backtrace(&(void *){NULL}, 1); /* its first call loads a library */
    started = true;
}

__attribute__((destructor)) static void finish(void) {
    started = false;
    for (size_t i = 0; i < BUCKETS; i++)
        for (const block *entry = blocks[i]; entry; entry = entry->next)
            say("leak", &entry->made_at);
}
