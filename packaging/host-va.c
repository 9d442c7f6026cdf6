// Stands in for libva and libva-drm, and passes each call on to the host's.
//
// A VA-API driver works only with a libva as new as itself, and only the host's libva knows where its drivers are. So
// the archive has none. The host's is loaded when a display is first asked for; without it, there is no display.

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

// What FFmpeg calls once it has a display. scripts/dist fails if one is missing here.
#define FUNCTIONS(X) \
    X(vaAcquireBufferHandle) X(vaBeginPicture) X(vaCreateBuffer) X(vaCreateConfig) X(vaCreateContext) \
    X(vaCreateImage) X(vaCreateSurfaces) X(vaDeriveImage) X(vaDestroyBuffer) X(vaDestroyConfig) X(vaDestroyContext) \
    X(vaDestroyImage) X(vaDestroySurfaces) X(vaDisplayIsValid) X(vaEndPicture) X(vaEntrypointStr) X(vaErrorStr) \
    X(vaExportSurfaceHandle) X(vaGetConfigAttributes) X(vaGetDisplayAttributes) X(vaGetImage) X(vaInitialize) \
    X(vaMapBuffer) X(vaMapBuffer2) X(vaMaxNumEntrypoints) X(vaMaxNumImageFormats) X(vaMaxNumProfiles) X(vaProfileStr) \
    X(vaPutImage) X(vaQueryConfigEntrypoints) X(vaQueryConfigProfiles) X(vaQueryImageFormats) \
    X(vaQuerySurfaceAttributes) X(vaQueryVendorString) X(vaReleaseBufferHandle) X(vaRenderPicture) X(vaSetDriverName) \
    X(vaSetErrorCallback) X(vaSetInfoCallback) X(vaSyncBuffer) X(vaSyncSurface) X(vaTerminate) X(vaUnmapBuffer)

// Answers for a function that is newer than the host's libva, with VA_STATUS_ERROR_UNIMPLEMENTED.
static int unimplemented(void) { return 0x14; }

// A jump leaves the arguments where they are, so it suits any signature.
#define FORWARD(name) \
    __attribute__((used)) static void *host_##name = unimplemented; \
    __attribute__((naked)) void name(void) { __asm__("jmp *host_" #name "(%rip)"); }
FUNCTIONS(FORWARD)

static void *(*get_display)(int);

static void find(void **slot, void *library, const char *name) {
    void *function = dlsym(library, name);
    if (function) *slot = function;
}

static void load(void) {
    // Global, as when a program links it: a driver may call into libva without linking it.
    void *va = dlopen("libva.so.2", RTLD_NOW | RTLD_GLOBAL);
    void *drm = va ? dlopen("libva-drm.so.2", RTLD_NOW) : NULL;
    if (!drm) return;
    // Before libva 2.21 there is only this one, which lacks the last argument: a hint.
    find(&host_vaMapBuffer2, va, "vaMapBuffer");
#define FIND(name) find(&host_##name, va, #name);
    FUNCTIONS(FIND)
    get_display = dlsym(drm, "vaGetDisplayDRM");
}

void *vaGetDisplayDRM(int fd) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return get_display ? get_display(fd) : NULL;
}
