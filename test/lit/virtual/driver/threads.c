// Many threads use the driver at once, and the process exits with work queued and running.
// REQUIRES: nvcc
// RUN: %S/Inputs/run-c %s
#include "check.h"

enum { THREADS = 8, ROUNDS = 40 };
static const char *path;
static CUdeviceptr total;

static void *share_context(void *index) {
  OK(cuCtxSetCurrent(context));
  for (int round = 0; round < ROUNDS; round++) {
    CUstream own, defaults[] = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    CUdeviceptr count;
    uint32_t value;
    OK(cuStreamCreate(&own, (size_t)index % 2));
    OK(cuMemAllocAsync(&count, 4, own));
    OK(cuMemsetD32Async(count, round, 1, own));
    OK(launch(kernel("add"), 2, 32, 0, own, count, 1));
    OK(launch(kernel("add"), 1, 1, 0, defaults[round % 2], total, 1));
    OK(cuMemcpyDtoHAsync(&value, count, 4, own));
    OK(cuMemFreeAsync(count, own));
    OK(cuStreamSynchronize(own));
    OK(cuStreamDestroy(own));
    SAME(value, round + 64);
  }
  return NULL;
}

static void *fault_in_own_context(void *unused) {
  for (int round = 0; round < 3; round++) {
    CUcontext own;
    CUmodule loaded;
    CUfunction add;
    OK(cuCtxCreate(&own, NULL, 0, 0));
    OK(cuModuleLoad(&loaded, path));
    OK(cuModuleGetFunction(&add, loaded, "add"));
    OK(launch(add, 4, 32, 0, NULL, 0, 1));
    FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
    OK(cuCtxDestroy(own));
  }
  return NULL;
}

static CUmodule late;
static CUcontext late_context;

// This is registered first, so it runs after LLVM's destructors, as a static object's would.
static void unload_late(void) {
  OK(cuModuleUnload(late));
  OK(cuCtxDestroy(late_context));
}

int main(int count, char **arguments) {
  atexit(unload_late);
  start(path = arguments[1]);
  total = zeros(1);
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, i ? share_context : fault_in_own_context, (void *)i);
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  SAME(word(total, 0), (THREADS - 1) * ROUNDS);

  for (int i = 0; i < 100; i++) OK(launch(kernel("add"), 1 << 20, 1024, 0, NULL, total, 1));
  OK(cuCtxCreate(&late_context, NULL, 0, 0));
  OK(cuModuleLoad(&module, path));
  OK(cuFuncLoad(kernel("add")));
  late = module;
}
