// A CUDA driver that does nothing, so that a launch costs only what the host's library does.

#include <stddef.h>

static char handle;
static __thread void *current;

#define SUCCEEDS(name) int name() { return 0; }
#define MAKES(name) int name(void **made) { *made = &handle; return 0; }

SUCCEEDS(cuInit) SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuMemsetD8_v2) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
MAKES(cuDevicePrimaryCtxRetain) MAKES(cuMemAlloc_v2) MAKES(cuModuleLoadData) MAKES(cuModuleLoadDataEx)
MAKES(cuModuleGetFunction)

int cuDeviceGet(int *device) { return *device = 0; }
int cuDeviceGetAttribute(int *value) { return *value = 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
