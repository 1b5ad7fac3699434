// A stand-in for NVIDIA's driver. It logs each call that matters, keeps "device" memory apart from
// the host's, and runs one kernel of its own: scale(factor: f32, from: &[f32], to: &mut [f32]).
// STAND_IN_FAILS names a call that is to fail, and STAND_IN_PTX a file to copy the PTX to.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG(...) (printf(__VA_ARGS__), fflush(stdout))

// A device address is no good to the host.
static const uint64_t DEVICE = 1ull << 62;
static void *host(uint64_t address) { return (void *)(address ^ DEVICE); }
static int allocations;

static int fails(const char *call) {
  const char *failing = getenv("STAND_IN_FAILS");
  return failing && strcmp(failing, call) == 0;
}

int cuInit(unsigned flags) { return fails("cuInit") ? 100 : 0; }
int cuGetErrorString(int error, const char **text) { *text = "the stand-in says no"; return 0; }
int cuGetErrorName(int error, const char **name) {
  *name = error == 100 ? "CUDA_ERROR_NO_DEVICE" : error == 218 ? "CUDA_ERROR_INVALID_PTX" : "CUDA_ERROR_LAUNCH_FAILED";
  return 0;
}
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int len, int device) { snprintf(name, len, "Stand-in"); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? (fails("capability") ? 6 : 8) : 6;
  return 0;
}
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &allocations; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSetCurrent(void *context) { return context == &allocations ? 0 : 201; }
int cuCtxSynchronize(void) { return fails("cuCtxSynchronize") ? 719 : 0; }

int cuModuleLoadDataEx(void **module, const char *ptx, unsigned count, int *options, void **values) {
  if (fails("cuModuleLoadDataEx")) {
    if (count == 2 && options[0] == 5 && options[1] == 6) snprintf(values[0], (size_t)values[1], "line 1: bad PTX");
    return 218;
  }
  if (getenv("STAND_IN_PTX")) {
    FILE *file = fopen(getenv("STAND_IN_PTX"), "w");
    fputs(ptx, file);
    fclose(file);
  }
  *module = strdup(ptx);
  return 0;
}
int cuModuleGetFunction(void **function, char *module, const char *name) {
  char entry[256];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  *function = strstr(module, entry);
  return *function ? 0 : 500;
}
int cuModuleUnload(void *module) { LOG("unload with %d allocations left\n", allocations); free(module); return 0; }
int cuFuncSetAttribute(void *function, int attribute, int value) { LOG("attribute %d = %d\n", attribute, value); return 0; }

int cuMemAlloc_v2(uint64_t *address, size_t len) {
  *address = (uint64_t)malloc(len) ^ DEVICE;
  allocations++;
  return len ? 0 : 1;
}
int cuMemFree_v2(uint64_t address) { free(host(address)); allocations--; return 0; }
int cuMemcpyHtoD_v2(uint64_t to, void *from, size_t len) { LOG("copy in %zu\n", len); memcpy(host(to), from, len); return 0; }
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t len) { LOG("copy out %zu\n", len); memcpy(to, host(from), len); return 0; }

int cuEventCreate(void **event, unsigned flags) { *event = malloc(1); return 0; }
int cuEventRecord(void *event, void *stream) { return 0; }
int cuEventElapsedTime(float *milliseconds, void *start, void *end) { *milliseconds = 1.25f; return 0; }
int cuEventDestroy_v2(void *event) { free(event); return 0; }

int cuLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, void **params, void **extra) {
  LOG("launch %u,%u,%u of %u,%u,%u with %u shared\n", gx, gy, gz, bx, by, bz, shared);
  float factor = *(float *)params[0], *from = host(*(uint64_t *)params[1]), *to = host(*(uint64_t *)params[3]);
  for (uint64_t i = 0; i < *(uint64_t *)params[2] && i < *(uint64_t *)params[4]; i++) to[i] = factor * from[i];
  return 0;
}
