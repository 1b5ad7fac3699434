// The launch calls and their checks, function attributes, occupancy and tensor maps.
// REQUIRES: nvcc
// RUN: %S/Inputs/run-c %s 2>&1 | oxide-filecheck %s
#include "check.h"

static CUdeviceptr out;

static int attribute(const char *name, CUfunction_attribute which) {
  int value;
  OK(cuFuncGetAttribute(&value, which, kernel(name)));
  return value;
}

static void parameters(void) {
  CUfunction add = kernel("add");
  struct { CUdeviceptr pointer; uint32_t number; } packed = {out, 3};
  size_t size = sizeof packed, offset;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  void *params[] = {&packed.pointer, &packed.number};
  CUfunctionLoadingState state;
  OK(cuFuncIsLoaded(&state, add));
  SAME(state, CU_FUNCTION_LOADING_STATE_UNLOADED);
  close_gate(NULL);
  OK(cuLaunchKernel(add, 2, 3, 4, 5, 6, 7, 0, NULL, NULL, extra));
  packed.number = 1;
  OK(cuLaunchCooperativeKernel(add, 3, 1, 1, 2, 1, 1, 0, NULL, params));
  open_gate();
  SAME(word(out, 0), 5040 * 3 + 6);
  OK(cuFuncIsLoaded(&state, add));
  SAME(state, CU_FUNCTION_LOADING_STATE_LOADED);

  OK(cuMemsetD32(out, 0, 1));
  OK(cuFuncSetBlockShape(add, 2, 3, 1));
  OK(cuParamSetv(add, 0, &out, 8));
  OK(cuParamSeti(add, 8, 10));
  OK(cuParamSetSize(add, 12));
  OK(cuLaunchGrid(add, 4, 5));
  SAME(word(out, 0), 1200);

  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, params, extra));
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  size = 8;
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 65536, 1, 1, 1, 1, 0, NULL, params, NULL));
  FAILS(INVALID_VALUE, cuLaunchKernel(add, 1, 1, 1, 1, 1, 65, 0, NULL, params, NULL));
  // CHECK: cuLaunchCooperativeKernel: the device holds 264 of these blocks at once, not 265
  FAILS(COOPERATIVE_LAUNCH_TOO_LARGE,
        cuLaunchCooperativeKernel(add, 265, 1, 1, 1024, 1, 1, 0, NULL, params));
  OK(cuFuncGetParamInfo(add, 1, &offset, &size));
  SAME(offset == 8 && size == 4, 1);
  FAILS(INVALID_VALUE, cuFuncGetParamInfo(add, 2, &offset, &size));
}

static void bounds(void) {
  FAILS(INVALID_HANDLE, launch(NULL, 1, 1, 0, NULL, out, 0));
  FAILS(INVALID_VALUE, launch(kernel("add"), 0, 1, 0, NULL, out, 0));
  FAILS(INVALID_VALUE, launch(kernel("add"), 1, 1025, 0, NULL, out, 0));
  SAME(attribute("bounded", CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 128);
  OK(launch(kernel("bounded"), 1, 128, 0, NULL, out, 0));
  // CHECK: cuLaunchKernel: `bounded` allows 128 threads in a block, not 129
  FAILS(INVALID_VALUE, launch(kernel("bounded"), 1, 129, 0, NULL, out, 0));
  OK(launch(kernel("exact"), 1, 64, 0, NULL, out, 0));
  FAILS(INVALID_VALUE, launch(kernel("exact"), 1, 32, 0, NULL, out, 0));

  CUfunction staged = kernel("staged");
  CUfunction_attribute most = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  SAME(attribute("staged", CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), 1024);
  SAME(attribute("staged", CU_FUNC_ATTRIBUTE_PTX_VERSION), 90);
  SAME(attribute("staged", most), 47 << 10);
  FAILS(INVALID_VALUE, launch(staged, 1, 1, 48 << 10, NULL, out, 0));
  FAILS(INVALID_VALUE, cuFuncSetAttribute(staged, most, 227 << 10));
  FAILS(INVALID_VALUE, cuFuncSetAttribute(staged, CU_FUNC_ATTRIBUTE_NUM_REGS, 1));
  OK(cuFuncSetAttribute(staged, most, 226 << 10));
  OK(launch(staged, 1, 1, 226 << 10, NULL, out, 0));
  SAME(word(out, 0), 226 << 10);
}

static CUresult in_clusters(const char *name, unsigned blocks, unsigned size) {
  uint32_t number = 0;
  CUlaunchAttribute attributes[] = {
      {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY},
      {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {size, 1, 1}}};
  CUlaunchConfig config = {blocks, 1, 1, 1, 1, 1, .attrs = attributes, .numAttrs = 2};
  return cuLaunchKernelEx(&config, kernel(name), (void *[]){&out, &number}, NULL);
}

static void clusters(void) {
  OK(in_clusters("cluster_size", 8, 4));
  SAME(word(out, 0), 4);
  FAILS(INVALID_CLUSTER_SIZE, in_clusters("cluster_size", 6, 4));
  FAILS(INVALID_CLUSTER_SIZE, in_clusters("cluster_size", 16, 16));
  OK(cuFuncSetAttribute(kernel("cluster_size"), CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  OK(in_clusters("cluster_size", 16, 16));
  SAME(word(out, 0), 16);
  OK(launch(kernel("pairs"), 4, 1, 0, NULL, out, 0));
  SAME(word(out, 0), 2);
  FAILS(INVALID_CLUSTER_SIZE, in_clusters("pairs", 4, 4));
  FAILS(NOT_PERMITTED, cuFuncSetAttribute(kernel("pairs"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4));
  FAILS(INVALID_CLUSTER_SIZE, launch(kernel("clustered"), 4, 1, 0, NULL, out, 0));
  FAILS(INVALID_CLUSTER_SIZE, in_clusters("clustered", 8, 8));
}

static int resident(const char *name, int threads, size_t shared) {
  int blocks;
  OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel(name), threads, shared));
  return blocks;
}

static size_t shared_of_block(int threads) { return threads * 96; }

static void occupancy(void) {
  int grid, block, count;
  size_t bytes;
  SAME(resident("add", 1, 0), 32);
  SAME(resident("add", 257, 0), 7);
  SAME(resident("add", 32, 48 << 10), 4);
  SAME(resident("bounded", 256, 0), 0);
  OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel("add"), NULL, 0, 0));
  SAME(grid == 264 && block == 1024, 1);
  OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel("add"), shared_of_block, 0, 0));
  SAME(grid == 528 && block == 512, 1);
  OK(cuOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel("staged"), 3, 32));
  SAME(resident("staged", 32, bytes) == 3 && resident("staged", 32, bytes + 1) == 2, 1);
  CUlaunchConfig config = {2, 1, 1, 1024, 1, 1};
  OK(cuOccupancyMaxActiveClusters(&count, kernel("pairs"), &config));
  SAME(count, 132);
  OK(cuOccupancyMaxPotentialClusterSize(&count, kernel("clustered"), &config));
  SAME(count, 4);
}

static CUresult encode(CUtensorMap *map, int offset, uint64_t stride, uint32_t row,
                       CUtensorMapSwizzle swizzle) {
  return cuTensorMapEncodeTiled(map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, (void *)(out + offset),
                                (cuuint64_t[]){64, 64}, (cuuint64_t[]){stride},
                                (cuuint32_t[]){row, 8}, (cuuint32_t[]){1, 1}, 0, swizzle, 0, 0);
}

static void tensor_maps(void) {
  CUtensorMap map, moved;
  OK(encode(&map, 16, 128, 32, CU_TENSOR_MAP_SWIZZLE_64B));
  OK(encode(&moved, 0, 128, 32, CU_TENSOR_MAP_SWIZZLE_64B));
  OK(cuTensorMapReplaceAddress(&moved, (void *)(out + 16)));
  SAME(memcmp(&map, &moved, sizeof map), 0);
  // CHECK: cuTensorMapEncodeTiled: a box's row of 64 bytes exceeds the swizzle's 32
  FAILS(INVALID_VALUE, encode(&map, 0, 128, 32, CU_TENSOR_MAP_SWIZZLE_32B));
  FAILS(INVALID_VALUE, encode(&map, 8, 128, 32, 0));
  FAILS(INVALID_VALUE, encode(&map, 0, 136, 32, 0));
  FAILS(INVALID_VALUE, encode(&map, 0, 128, 4, 0));
  FAILS(INVALID_VALUE, encode(&map, 0, 128, 264, 0));
}

int main(int count, char **arguments) {
  start(arguments[1]);
  out = zeros(1);
  parameters();
  bounds();
  clusters();
  occupancy();
  tensor_maps();
}
