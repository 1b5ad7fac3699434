// What the C tests of the driver API share.

#include <cuda.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void same(long long got, long long want, const char *what, int line) {
  if (got != want) {
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, what, got, want);
    _Exit(1);
  }
}

#define SAME(got, want) same((long long)(got), (long long)(want), #got, __LINE__)
#define OK(call) same(call, CUDA_SUCCESS, #call, __LINE__)
#define FAILS(code, call) same(call, CUDA_ERROR_##code, #call, __LINE__)

static CUcontext context;
static CUmodule module;

// Makes the primary context current, and loads the PTX in this file if there is one.
static void start(const char *path) {
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  if (path) OK(cuModuleLoad(&module, path));
}

static CUfunction kernel(const char *name) {
  CUfunction function;
  OK(cuModuleGetFunction(&function, module, name));
  return function;
}

static CUdeviceptr zeros(size_t words) {
  CUdeviceptr address;
  OK(cuMemAlloc(&address, 4 * words));
  OK(cuMemsetD32(address, 0, words));
  OK(cuCtxSynchronize());
  return address;
}

static uint32_t word(CUdeviceptr address, size_t index) {
  uint32_t value;
  OK(cuMemcpyDtoH(&value, address + 4 * index, 4));
  return value;
}

// Each kernel of kernels.ptx takes a pointer and a number.
static CUresult launch(CUfunction function, unsigned blocks, unsigned threads, unsigned shared,
                       CUstream stream, CUdeviceptr pointer, uint32_t number) {
  void *params[] = {&pointer, &number};
  return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared, stream, params, NULL);
}

static sem_t gate;

static void wait_at_gate(void *unused) {
  while (sem_wait(&gate)) {}
}

// Holds up a stream until `open_gate`.
static void close_gate(CUstream stream) {
  sem_init(&gate, 0, 0);
  OK(cuLaunchHostFunc(stream, wait_at_gate, NULL));
}

static void open_gate(void) { sem_post(&gate); }

static char *read_file(const char *path) {
  char *bytes = calloc(1, 1 << 20);
  SAME(fread(bytes, 1, 1 << 20, fopen(path, "rb")) > 0, 1);
  return bytes;
}
