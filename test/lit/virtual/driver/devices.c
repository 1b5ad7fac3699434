// The device, contexts and their limits, and a call that is missing.
// REQUIRES: nvcc
// RUN: %S/Inputs/run-c %s 2>&1 | oxide-filecheck %s --implicit-check-not=oxide:
#include "check.h"
#include <sys/wait.h>
#include <unistd.h>

static int attribute(CUdevice_attribute which) {
  int value;
  OK(cuDeviceGetAttribute(&value, which, 0));
  return value;
}

static CUcontext current(void) {
  CUcontext result;
  OK(cuCtxGetCurrent(&result));
  return result;
}

static void *has_no_context(void *unused) {
  SAME(current(), NULL);
  FAILS(INVALID_CONTEXT, cuCtxSynchronize());
  return NULL;
}

static void device(void) {
  int number;
  char text[64];
  OK(cuDriverGetVersion(&number));
  SAME(number, 13020);
  FAILS(NOT_INITIALIZED, cuDeviceGetCount(&number));
  FAILS(INVALID_VALUE, cuInit(1));
  OK(cuInit(0));
  OK(cuDeviceGetCount(&number));
  SAME(number, 1);
  FAILS(INVALID_DEVICE, cuDeviceGet(&number, 1));
  FAILS(INVALID_VALUE, cuDeviceGet(NULL, 0));
  OK(cuDeviceGetName(text, 6, 0));
  SAME(strcmp(text, "Oxide"), 0);
  OK(cuDeviceGetPCIBusId(text, sizeof text, 0));
  OK(cuDeviceGetByPCIBusId(&number, text));
  FAILS(INVALID_DEVICE, cuDeviceGetByPCIBusId(&number, "0000:02:00.0"));

  for (int which = 1; which <= CU_DEVICE_ATTRIBUTE_ATOMIC_REDUCTION_SUPPORTED; which++)
    attribute(which);
  FAILS(INVALID_VALUE, cuDeviceGetAttribute(&number, 0, 0));
#define ATTRIBUTE(name, value) SAME(attribute(CU_DEVICE_ATTRIBUTE_##name), value)
  ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, 9);
  ATTRIBUTE(COMPUTE_CAPABILITY_MINOR, 0);
  ATTRIBUTE(MULTIPROCESSOR_COUNT, 132);
  ATTRIBUTE(MAX_BLOCK_DIM_Z, 64);
  ATTRIBUTE(MAX_GRID_DIM_X, INT32_MAX);
  ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK, 49152);
  ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448);
  ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472);
  ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, 2048);
  ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR, 32);
  ATTRIBUTE(UNIFIED_ADDRESSING, 1);
  ATTRIBUTE(MANAGED_MEMORY, 1);
  ATTRIBUTE(MEMORY_POOLS_SUPPORTED, 1);
  ATTRIBUTE(COOPERATIVE_LAUNCH, 1);
  ATTRIBUTE(CLUSTER_LAUNCH, 1);
  ATTRIBUTE(TENSOR_MAP_ACCESS_SUPPORTED, 1);
  ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 0);
  ATTRIBUTE(PAGEABLE_MEMORY_ACCESS, 0);
  ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0);
  CUdevprop properties;
  OK(cuDeviceGetProperties(&properties, 0));
  SAME(properties.SIMDWidth, 32);
  SAME(properties.textureAlign, 512);
}

static void stack_of_contexts(void) {
  CUcontext first, second, popped;
  pthread_t thread;
  has_no_context(NULL);
  FAILS(INVALID_VALUE, cuCtxCreate(&first, NULL, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0));
  OK(cuCtxCreate(&first, &(CUctxCreateParams){0}, 0, 0));
  OK(cuCtxCreate(&second, NULL, 0, 0));
  SAME(current(), second);
  pthread_create(&thread, NULL, has_no_context, NULL);
  pthread_join(thread, NULL);
  OK(cuCtxPopCurrent(&popped));
  SAME(popped, second);
  SAME(current(), first);
  OK(cuCtxPushCurrent(second));

  CUstream stream;
  OK(cuStreamCreate(&stream, 0));
  OK(cuCtxDestroy(first));
  OK(cuCtxDestroy(second));
  FAILS(INVALID_HANDLE, cuStreamSynchronize(stream));
  FAILS(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  FAILS(INVALID_CONTEXT, cuCtxPushCurrent(second));
  FAILS(INVALID_CONTEXT, cuCtxDestroy(second));
  OK(cuCtxSetCurrent(NULL));
  FAILS(INVALID_CONTEXT, cuCtxPopCurrent(&popped));
}

static void primary_context(void) {
  unsigned flags;
  int is_active;
  size_t value;
  FAILS(INVALID_CONTEXT, cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
  start(NULL);
  start(NULL);
  FAILS(INVALID_CONTEXT, cuCtxDestroy(context));
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  SAME(flags == CU_CTX_SCHED_BLOCKING_SYNC && is_active, 1);

  OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4090));
  OK(cuCtxGetLimit(&value, CU_LIMIT_STACK_SIZE));
  SAME(value, 4096);
  OK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 32 << 20));
  FAILS(UNSUPPORTED_LIMIT, cuCtxSetLimit(CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, 2));
  FAILS(INVALID_VALUE, cuCtxSetLimit(1000, 2));

  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  SAME(is_active, 0);
  start(NULL);
  OK(cuCtxGetLimit(&value, CU_LIMIT_STACK_SIZE));
  SAME(value, 1024);
}

int main(void) {
  device();
  stack_of_contexts();
  primary_context();

  // CHECK: oxide: cuGraphCreate: the virtual GPU does not support this call
  CUgraph graph;
  FAILS(NOT_SUPPORTED, cuGraphCreate(&graph, 0));

  // CHECK: oxide: cuCtxSynchronize: this process was forked after cuInit
  int status;
  if (fork() == 0) _exit(cuCtxSynchronize());
  wait(&status);
  SAME(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}
