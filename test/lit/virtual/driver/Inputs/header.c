#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>

static void *exported(const char *name) { return dlsym(RTLD_DEFAULT, name); }

static void *found(const char *name, int version, int flags) {
  void *function;
  CUdriverProcAddressQueryResult status;
  OK(cuGetProcAddress(name, &function, version, flags, &status));
  same(status, CU_GET_PROC_ADDRESS_SUCCESS, name, version);
  same(function != NULL, 1, name, version);
  return function;
}

static void check_code(CUresult code, const char *want) {
  const char *name, *text;
  OK(cuGetErrorName(code, &name));
  OK(cuGetErrorString(code, &text));
  same(strcmp(name, want) == 0 && *text, 1, want, __LINE__);
}

#define EXPORTED(name) same(exported(#name) != NULL, 1, #name, __LINE__);
#define CODE(name) check_code(name, #name);
#define VERSION(name, version, suffix) found(#name, version, *suffix ? 2 : 1);

int main(void) {
#include "rows.h"
  check_code(CUDA_SUCCESS, "CUDA_SUCCESS");
  const char *name = "";
  FAILS(INVALID_VALUE, cuGetErrorName(12345, &name));
  SAME(name, NULL);

  // The version chooses the signature: only the fourth has a pointer for its second argument.
  CUresult (*create_v2)(CUcontext *, unsigned, CUdevice) = found("cuCtxCreate", 11030, 0);
  CUresult (*create_v4)(CUcontext *, CUctxCreateParams *, unsigned, CUdevice) =
      found("cuCtxCreate", CUDA_VERSION, 0);
  unsigned flags;
  OK(cuInit(0));
  OK(create_v2(&context, CU_CTX_SCHED_SPIN, 0));
  OK(cuCtxGetFlags(&flags));
  SAME(flags, CU_CTX_SCHED_SPIN);
  OK(create_v4(&context, NULL, CU_CTX_SCHED_YIELD, 0));
  OK(cuCtxGetFlags(&flags));
  SAME(flags, CU_CTX_SCHED_YIELD);

  // The flag chooses the default stream.
  CUresult (*legacy_id)(CUstream, unsigned long long *) = found("cuStreamGetId", 12000, 0);
  CUresult (*thread_id)(CUstream, unsigned long long *) =
      found("cuStreamGetId", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  unsigned long long ids[4];
  OK(legacy_id(NULL, &ids[0]));
  OK(thread_id(CU_STREAM_LEGACY, &ids[1]));
  OK(thread_id(NULL, &ids[2]));
  OK(legacy_id(CU_STREAM_PER_THREAD, &ids[3]));
  SAME(ids[0] == ids[1] && ids[1] != ids[2] && ids[2] == ids[3], 1);

  void *function;
  CUdriverProcAddressQueryResult status;
  OK(cuGetProcAddress("cuLaunchKernelEx", &function, 11000, 0, &status));
  SAME(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  SAME(function, NULL);
  OK(cuGetProcAddress("cuMemAlloc_v2", &function, CUDA_VERSION, 0, &status));
  SAME(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  FAILS(INVALID_VALUE, cuGetProcAddress("cuInit", &function, 99000, 0, &status));
}
