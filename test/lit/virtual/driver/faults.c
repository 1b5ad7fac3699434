// A kernel's fault stays with its context until that is reset or destroyed.
// REQUIRES: nvcc
// RUN: %S/Inputs/run-c %s 2>&1 | oxide-filecheck %s
#include "check.h"

static void note_status(CUstream stream, CUresult status, void *result) {
  *(CUresult *)result = status;
}

static void must_not_run(void *unused) { abort(); }

static void fault_in_new_context(const char *path, const char *name, int offset, CUresult want) {
  CUcontext own;
  OK(cuCtxCreate(&own, NULL, 0, 0));
  OK(cuModuleLoad(&module, path));
  OK(launch(kernel(name), 1, 1, 0, NULL, zeros(64) + offset, 1));
  SAME(cuCtxSynchronize(), want);
  OK(cuCtxDestroy(own));
  OK(cuCtxSynchronize());
}

int main(int count, char **arguments) {
  start(arguments[1]);
  CUfunction add = kernel("add");
  CUdeviceptr address = zeros(1), other;
  CUresult told = CUDA_SUCCESS;
  CUevent event;
  uint32_t value;
  OK(cuEventCreate(&event, 0));

  // CHECK: kernels.ptx:{{[0-9]+}}
  close_gate(NULL);
  OK(launch(add, 1, 1, 0, NULL, 0, 1));
  OK(cuLaunchHostFunc(NULL, must_not_run, NULL));
  OK(cuStreamAddCallback(NULL, note_status, &told, 0));
  OK(cuEventRecord(event, NULL));
  open_gate();
  FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
  FAILS(ILLEGAL_ADDRESS, told);
  FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
  FAILS(ILLEGAL_ADDRESS, cuEventQuery(event));
  FAILS(ILLEGAL_ADDRESS, cuMemAlloc(&other, 4));
  FAILS(ILLEGAL_ADDRESS, cuMemcpyDtoH(&value, address, 4));
  FAILS(ILLEGAL_ADDRESS, launch(add, 1, 1, 0, NULL, address, 1));

  OK(cuDevicePrimaryCtxReset(0));
  start(arguments[1]);
  FAILS(INVALID_HANDLE, launch(add, 1, 1, 0, NULL, address, 1));
  FAILS(INVALID_HANDLE, cuEventQuery(event));
  FAILS(INVALID_VALUE, cuMemFree(address));
  address = zeros(1);
  OK(launch(kernel("add"), 2, 3, 0, NULL, address, 7));
  SAME(word(address, 0), 42);

  fault_in_new_context(arguments[1], "traps", 0, CUDA_ERROR_LAUNCH_FAILED);
  fault_in_new_context(arguments[1], "append", 2, CUDA_ERROR_MISALIGNED_ADDRESS);
  fault_in_new_context(arguments[1], "append", 256, CUDA_ERROR_ILLEGAL_ADDRESS);
}
