// Modules, libraries and the linker, from each kind of image.
// REQUIRES: nvcc
// RUN: nvcc -cubin -arch=sm_90 %S/Inputs/kernels.ptx -o cubin
// RUN: nvcc -fatbin -gencode=arch=compute_90,code=sm_90 %S/Inputs/kernels.ptx -o only-cubin
// RUN: for mode in none speed size; do \
// RUN:   nvcc -fatbin -arch=sm_90 --compress-mode=$mode %S/Inputs/kernels.ptx -o $mode || exit; done
// RUN: head -c 200 none > cut
// RUN: %S/Inputs/run-c %s 2>&1 | oxide-filecheck %s --implicit-check-not=oxide:
#include "check.h"

static const char BAD[] = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { nonsense; }";

// A new instance of kernels.ptx has a counter of its own.
static void check_and_unload(void) {
  CUdeviceptr counter, step;
  size_t size;
  OK(cuModuleGetGlobal(&counter, &size, module, "counter"));
  OK(cuModuleGetGlobal(&step, NULL, module, "step"));
  SAME(size, 4);
  OK(launch(kernel("count"), 1, 3, 0, NULL, 0, 0));
  OK(cuMemsetD32(step, 100, 1));
  OK(launch(kernel("count"), 1, 1, 0, NULL, 0, 0));
  SAME(word(counter, 0), 111);
  FAILS(INVALID_VALUE, cuMemFree(counter));
  CUfunction function = kernel("count");
  FAILS(NOT_FOUND, cuModuleGetFunction(&function, module, "counter"));
  FAILS(NOT_FOUND, cuModuleGetGlobal(&step, &size, module, "count"));
  OK(cuModuleUnload(module));
  FAILS(INVALID_HANDLE, cuModuleUnload(module));
  FAILS(INVALID_HANDLE, launch(function, 1, 1, 0, NULL, 0, 0));
  FAILS(NOT_FOUND, cuMemGetAddressRange(NULL, NULL, counter));
}

static void images(const char *path) {
  const char *files[] = {path, "none", "speed", "size"};
  for (int i = 0; i < 4; i++) {
    OK(cuModuleLoadData(&module, read_file(files[i])));
    check_and_unload();
  }
  FAILS(FILE_NOT_FOUND, cuModuleLoad(&module, "no such file"));
  FAILS(INVALID_VALUE, cuModuleLoadData(&module, NULL));
  // CHECK: oxide: cuModuleLoadData: the virtual GPU runs only PTX, and this is a cubin
  FAILS(NO_BINARY_FOR_GPU, cuModuleLoadData(&module, read_file("cubin")));
  // CHECK-NEXT: oxide: cuModuleLoad: the virtual GPU runs only PTX, and this is a fatbin with none
  FAILS(NO_BINARY_FOR_GPU, cuModuleLoad(&module, "only-cubin"));
  // CHECK-NEXT: oxide: cuModuleLoad: the fatbin is damaged
  FAILS(INVALID_IMAGE, cuModuleLoad(&module, "cut"));
  // CHECK-NEXT: oxide: cuModuleLoadData: the image is neither PTX nor a fatbin
  FAILS(INVALID_IMAGE, cuModuleLoadData(&module, ""));
  // CHECK-NEXT: oxide: cuModuleLoadData: <PTX>:4:{{.*}}nonsense
  FAILS(INVALID_PTX, cuModuleLoadData(&module, BAD));
  // CHECK-NEXT: oxide: cuModuleLoadData: <PTX>:1:{{.*}}99.0
  FAILS(UNSUPPORTED_PTX_VERSION, cuModuleLoadData(&module, ".version 99.0\n.target sm_90\n"));

  char log[8];
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER};
  void *values[] = {(void *)sizeof log, log};
  FAILS(INVALID_PTX, cuModuleLoadDataEx(&module, BAD, 2, options, values));
  SAME(strcmp(log, "<PTX>:4"), 0);
  SAME(values[0], 7);
}

static void linker(const char *path) {
  CUlinkState link;
  char *ptx = read_file(path);
  void *image;
  size_t size;
  OK(cuLinkCreate(0, NULL, NULL, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, ptx, strlen(ptx), "name", 0, NULL, NULL));
  // CHECK-NEXT: oxide: cuLinkAddFile_v2: the virtual GPU does not support linking more than one input
  FAILS(NOT_SUPPORTED, cuLinkAddFile(link, CU_JIT_INPUT_PTX, path, 0, NULL, NULL));
  OK(cuLinkComplete(link, &image, &size));
  OK(cuModuleLoadData(&module, image));
  OK(cuLinkDestroy(link));
  check_and_unload();
}

static void libraries(const char *path) {
  CUlibrary library;
  CUkernel count, staged;
  CUdeviceptr address;
  const char *name;
  OK(cuCtxSetCurrent(NULL));
  OK(cuLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
  OK(cuLibraryGetKernel(&count, library, "count"));
  OK(cuLibraryGetKernel(&staged, library, "staged"));
  OK(cuKernelGetName(&name, count));
  SAME(strcmp(name, "count"), 0);
  OK(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 64 << 10, staged, 0));
  OK(cuLibraryGetManaged(&address, NULL, library, "shared_with_host"));
  SAME(*(uint32_t *)address, 7);
  for (int i = 0; i < 2; i++) {
    OK(cuCtxCreate(&context, NULL, 0, 0));
    OK(launch((CUfunction)count, 1, 1, 0, NULL, 0, 0));
    OK(cuLibraryGetGlobal(&address, NULL, library, "counter"));
    SAME(word(address, 0), 7);
    OK(launch((CUfunction)staged, 1, 1, 64 << 10, NULL, address, 0));
    OK(cuLibraryGetModule(&module, library));
    FAILS(NOT_PERMITTED, cuModuleUnload(module));
    OK(cuCtxDestroy(context));
  }
  OK(cuLibraryUnload(library));
  FAILS(INVALID_HANDLE, cuKernelGetName(&name, count));
}

int main(int count, char **arguments) {
  start(arguments[1]);
  check_and_unload();
  images(arguments[1]);
  linker(arguments[1]);
  libraries(arguments[1]);
}
