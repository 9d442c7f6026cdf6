// Stands before the OpenCL loader. It makes the device pass for another, makes calls fail, and logs what is asked of it.
//
// DEVICE      discrete or integrated
// VERSION     what the device gives as its version
// MOST_BYTES  its largest memory object
// FAULT       CALL:N:HOW makes the Nth such call fail, and with N+ every later one too. HOW is a status, abort or exit
// WRONG       kernels from the Nth launch on do nothing
// SPARED      with this, a child process meets no fault
// LOG         a file that gets a line for each thing of note
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define MOST 4096

typedef struct {
    cl_mem memory;
    const char *start, *end;
} Range;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Range in_place[MOST], mapped[MOST];

static int is_spared(void) { return getenv("SPARED") && getenv("GPUPAD_ERRAND"); }

static void note(const char *word, size_t number) {
    FILE *log = getenv("LOG") ? fopen(getenv("LOG"), "a") : NULL;
    if (log) {
        fprintf(log, "%s %s %zu\n", getenv("GPUPAD_ERRAND") ? "child" : "job", word, number);
        fclose(log);
    }
}

static cl_int fault(const char *call) {
    static int calls;
    const char *order = getenv("FAULT");
    size_t length = strlen(call);
    if (!order || is_spared() || strncmp(order, call, length) || order[length] != ':')
        return 0;
    char *rest;
    int turn = strtol(order + length + 1, &rest, 10), count = __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
    if (*rest == '+' ? count < turn : count != turn)
        return 0;
    note("fault", count);
    rest = strchr(rest, ':') + 1;
    if (!strcmp(rest, "abort"))
        abort();
    if (!strcmp(rest, "exit"))
        exit(1);
    return atoi(rest);
}

#define FAIL() do { cl_int code = fault(__func__); if (code) return code; } while (0)
#define FAIL_TO_MAKE() do { if ((*status = fault(__func__))) return NULL; } while (0)

// Says whether `range` overlaps one of `ranges`, and adds it if it has a memory object.
static int meet(Range *ranges, Range range) {
    int overlaps = 0, free = 0;
    pthread_mutex_lock(&lock);
    for (int index = MOST - 1; index >= 0; index--) {
        overlaps |= ranges[index].memory && ranges[index].start < range.end && range.start < ranges[index].end;
        free = ranges[index].memory ? free : index;
    }
    ranges[free] = range;
    pthread_mutex_unlock(&lock);
    return overlaps;
}

static int forget(Range *ranges, cl_mem memory) {
    int found = 0;
    pthread_mutex_lock(&lock);
    for (int index = 0; index < MOST; index++)
        if (ranges[index].memory == memory)
            ranges[index].memory = NULL, found = 1;
    pthread_mutex_unlock(&lock);
    return found;
}

static void upload(const void *host) {
    note(meet(mapped, (Range){NULL, host, (const char *)host + 1}) ? "pinned" : "pageable", 1);
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count) {
    FAIL();
    note("load", 1);
    return REAL(clGetPlatformIDs)(room, ids, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value, size_t *length) {
    cl_int status = REAL(clGetDeviceInfo)(device, name, room, value, length);
    if (!value)
        return status;
    if (getenv("DEVICE") && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (getenv("DEVICE") && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = !strcmp(getenv("DEVICE"), "integrated");
    if (getenv("VERSION") && name == CL_DEVICE_VERSION)
        strncpy(value, getenv("VERSION"), room);
    if (getenv("MOST_BYTES") && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)value = atol(getenv("MOST_BYTES"));
    return status;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                           void (*listener)(const char *, const void *, size_t, void *), void *data, cl_int *status) {
    FAIL_TO_MAKE();
    return REAL(clCreateContext)(properties, count, devices, listener, data, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_bitfield flags, cl_int *status) {
    FAIL_TO_MAKE();
    return REAL(clCreateCommandQueue)(context, device, flags, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*listener)(cl_program, void *), void *data) {
    FAIL();
    return REAL(clBuildProgram)(program, count, devices, options, listener, data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    FAIL_TO_MAKE();
    cl_mem memory = REAL(clCreateBuffer)(context, flags, size, host, status);
    note("buffer", size);
    if (flags & CL_MEM_USE_HOST_PTR) {
        note(((size_t)host | size) % 64 ? "unaligned" : "in-place", 1);
        if (meet(in_place, (Range){memory, host, (char *)host + size}))
            note("overlap", 1);
    }
    return memory;
}

cl_int clReleaseMemObject(cl_mem memory) {
    forget(in_place, memory);
    if (forget(mapped, memory))
        note("still-mapped", 1);
    FAIL();
    return REAL(clReleaseMemObject)(memory);
}

#define QUEUED cl_uint waits, const cl_event *wait, cl_event *event

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, QUEUED, cl_int *status) {
    FAIL_TO_MAKE();
    char *host = REAL(clEnqueueMapBuffer)(queue, memory, blocks, flags, offset, size, waits, wait, event, status);
    meet(mapped, (Range){memory, host, host + size});
    return host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *host, QUEUED) {
    FAIL();
    forget(mapped, memory);
    return REAL(clEnqueueUnmapMemObject)(queue, memory, host, waits, wait, event);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
                           const size_t *region, size_t row, size_t slice, const void *host, QUEUED) {
    FAIL();
    upload(host);
    return REAL(clEnqueueWriteImage)(queue, image, blocks, origin, region, row, slice, host, waits, wait, event);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
                          const size_t *region, size_t row, size_t slice, void *host, QUEUED) {
    FAIL();
    note("download", region[0] * 16 * region[1] * region[2]);
    return REAL(clEnqueueReadImage)(queue, image, blocks, origin, region, row, slice, host, waits, wait, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint sides, const size_t *offset,
                              const size_t *global, const size_t *local, QUEUED) {
    static int launches;
    FAIL();
    if (getenv("WRONG") && !is_spared() && ++launches >= atoi(getenv("WRONG")))
        return clEnqueueMarkerWithWaitList(queue, waits, wait, event);
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, sides, offset, global, local, waits, wait, event);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    FAIL();
    return REAL(clWaitForEvents)(count, events);
}
