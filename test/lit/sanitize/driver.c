// The sanitiser follows device memory through the driver API, for a program that knows nothing of it.
// REQUIRES: nvcc
// RUN: %S/../virtual/driver/Inputs/run-c %s
// RUN: export OXIDE_SANITIZE=1
// RUN: oxide-virtual ./test - right
// RUN: for mistake in unwritten freed; do exits 101 oxide-virtual ./test - $mistake; done 2>&1 | oxide-filecheck %s
// CHECK: error: uninitialised read of 4 bytes at byte 12 of the buffer of `from`
// CHECK-NEXT: by thread (3, 0, 0)
// CHECK: error: out of bounds: use after free of 4 bytes at byte 0 of the buffer of `from`
#include "check.h"

static const char PTX[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".entry copy(.param .u64 from, .param .u32 distance) {\n"
    "  .reg .b64 %at; .reg .b32 %word;\n"
    "  ld.param.u64 %at, [from]; mov.u32 %word, %tid.x; mad.wide.u32 %at, %word, 4, %at;\n"
    "  ld.param.u32 %word, [distance]; .reg .b64 %to; mad.wide.u32 %to, %word, 4, %at;\n"
    "  ld.global.u32 %word, [%at]; st.global.u32 [%to], %word;\n"
    "}";

int main(int count, char **arguments) {
  if (count < 3) return 0;
  start(NULL);
  OK(cuModuleLoadData(&module, PTX));
  CUdeviceptr words, managed;
  uint32_t two[2] = {1, 2};
  OK(cuMemAlloc(&words, 4 * 16));
  OK(cuMemcpyHtoD(words, two, sizeof two));
  OK(cuMemsetD32(words + 8, 3, strcmp(arguments[2], "unwritten") ? 2 : 1));
  if (!strcmp(arguments[2], "freed")) OK(cuMemFree(words));
  // What the first launch writes, the second may read. Errors are passed over.
  launch(kernel("copy"), 1, 4, 0, NULL, words, 4);
  if (cuCtxSynchronize()) return 0;
  OK(launch(kernel("copy"), 1, 8, 0, NULL, words, 8));
  SAME(word(words, 15), 3);
  // The host writes this without a call.
  OK(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
  *(uint32_t *)managed = 5;
  OK(launch(kernel("copy"), 1, 1, 0, NULL, managed, 1));
  SAME(word(managed, 1), 5);
}
