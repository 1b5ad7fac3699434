// Each kind of memory, and copies and sets with their bounds.
// REQUIRES: nvcc
// RUN: %S/Inputs/run-c %s 2>&1 | oxide-filecheck %s
#include "check.h"

static uint64_t pointer_attribute(CUpointer_attribute which, CUdeviceptr address) {
  uint64_t value = 0;
  OK(cuPointerGetAttribute(&value, which, address));
  return value;
}

static void device_memory(void) {
  size_t before, after, total, size;
  CUdeviceptr address, base;
  char host[1024] = {0};
  OK(cuMemGetInfo(&before, &total));
  FAILS(INVALID_VALUE, cuMemAlloc(&address, 0));
  FAILS(OUT_OF_MEMORY, cuMemAlloc(&address, total + 1));
  FAILS(OUT_OF_MEMORY, cuMemAlloc(&address, SIZE_MAX));
  OK(cuMemAlloc(&address, 1000));
  OK(cuMemGetInfo(&after, &total));
  SAME(before - after, 1000);
  OK(cuMemGetAddressRange(&base, &size, address + 999));
  SAME(base == address && size == 1000, 1);
  SAME(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address), CU_MEMORYTYPE_DEVICE);
  SAME(pointer_attribute(CU_POINTER_ATTRIBUTE_CONTEXT, address), context);

  OK(cuMemsetD8(address, 1, 1000));
  OK(cuMemsetD16(address + 2, 0x302, 1));
  OK(cuMemcpyDtoD(address + 8, address, 4));
  SAME(word(address, 2), 0x03020101);
  // CHECK: cuMemcpyHtoD_v2: 1000 bytes at offset 1 do not fit in an allocation of 1000 bytes
  FAILS(INVALID_VALUE, cuMemcpyHtoD(address + 1, host, 1000));
  FAILS(INVALID_VALUE, cuMemsetD32(address, 0, 251));
  FAILS(INVALID_VALUE, cuMemsetD32(address + 2, 0, 1));
  FAILS(INVALID_VALUE, cuMemcpyDtoH(NULL, address, 4));
  FAILS(INVALID_VALUE, cuMemcpyDtoH(host, (CUdeviceptr)host, 4));
  OK(cuMemcpyDtoH(NULL, 0, 0));

  FAILS(INVALID_VALUE, cuMemFree(address + 4));
  OK(cuMemFree(address));
  FAILS(INVALID_VALUE, cuMemFree(address));
  // CHECK: cuMemcpy: 0x{{.*}} is in no allocation
  FAILS(INVALID_VALUE, cuMemcpy((CUdeviceptr)host, address, 4));
  OK(cuMemFree(0));

  unsigned type = 9;
  CUpointer_attribute which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  FAILS(INVALID_VALUE, cuPointerGetAttribute(&type, which, (CUdeviceptr)host));
  OK(cuPointerGetAttributes(1, &which, (void *[]){&type}, (CUdeviceptr)host));
  SAME(type, 0);
}

static void boxes(void) {
  CUdeviceptr address;
  size_t pitch;
  char out[13] = {0};
  OK(cuMemAllocPitch(&address, &pitch, 4, 6, 4));
  SAME(pitch, 512);
  OK(cuMemsetD2D8(address, pitch, '.', 4, 6));
  CUDA_MEMCPY2D flat = {
      .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = "abcdefghi", .srcPitch = 3,
      .srcXInBytes = 1, .srcY = 1,
      .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = address, .dstPitch = pitch,
      .dstXInBytes = 2, .dstY = 2,
      .WidthInBytes = 2, .Height = 2};
  OK(cuMemcpy2DAsync(&flat, NULL));
  // Rows 2 to 5, as the last two slices of three.
  CUDA_MEMCPY3D deep = {
      .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = address, .srcPitch = pitch,
      .srcHeight = 2, .srcXInBytes = 1, .srcZ = 1,
      .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = out, .dstPitch = 3, .dstHeight = 2,
      .WidthInBytes = 3, .Height = 2, .Depth = 2};
  OK(cuMemcpy3D(&deep));
  SAME(strcmp(out, ".ef.hi......"), 0);
  deep.srcZ = 2;
  FAILS(INVALID_VALUE, cuMemcpy3D(&deep));
  flat.srcPitch = 2;
  FAILS(INVALID_VALUE, cuMemcpy2D(&flat));
}

static void host_memory(void) {
  uint32_t *pinned, own[4] = {6};
  CUdeviceptr mapped;
  OK(cuMemHostAlloc((void **)&pinned, 4, CU_MEMHOSTALLOC_DEVICEMAP));
  OK(cuMemHostGetDevicePointer(&mapped, pinned, 0));
  *pinned = 1;
  OK(launch(kernel("add"), 1, 4, 0, NULL, mapped, 10));
  OK(cuCtxSynchronize());
  SAME(*pinned, 41);
  SAME(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, mapped), CU_MEMORYTYPE_HOST);
  FAILS(INVALID_VALUE, cuMemFree(mapped));
  OK(cuMemFreeHost(pinned));

  OK(cuMemHostRegister(own, sizeof own, CU_MEMHOSTREGISTER_DEVICEMAP));
  FAILS(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(own + 1, 4, 0));
  CUdeviceptr address = zeros(1);
  OK(cuMemcpyHtoDAsync(address, own, 4, NULL));
  SAME(word(address, 0), 6);
  // CHECK: cuMemHostGetDevicePointer_v2: the virtual GPU does not support mapping registered memory
  FAILS(NOT_SUPPORTED, cuMemHostGetDevicePointer(&mapped, own, 0));
  OK(cuMemHostUnregister(own));
  FAILS(HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister(own));
}

static void managed_memory(void) {
  CUdeviceptr address;
  CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
  int value;
  OK(cuMemAllocManaged(&address, 8192, CU_MEM_ATTACH_GLOBAL));
  SAME(pointer_attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, address), 1);
  *(uint32_t *)address = 3;
  OK(cuMemPrefetchAsync(address, 8192, device, 0, NULL));
  OK(launch(kernel("append"), 1, 1, 0, NULL, address, 4));
  OK(cuCtxSynchronize());
  SAME(*(uint32_t *)address, 34);
  OK(cuMemAdvise(address, 4096, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device));
  OK(cuMemRangeGetAttribute(&value, 4, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, address, 4096));
  SAME(value, 0);
  OK(cuMemRangeGetAttribute(&value, 4, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, address, 8192));
  SAME(value, CU_DEVICE_INVALID);
  FAILS(INVALID_VALUE, cuMemPrefetchAsync(zeros(1), 4, device, 0, NULL));
}

static uint64_t used(CUmemoryPool pool) {
  uint64_t bytes;
  OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &bytes));
  return bytes;
}

static void pools(void) {
  CUmemoryPool pool;
  CUdeviceptr address, result = zeros(1);
  OK(cuDeviceGetDefaultMemPool(&pool, 0));
  FAILS(INVALID_VALUE, cuMemPoolDestroy(pool));
  // The memory lasts until the stream reaches its free.
  close_gate(NULL);
  OK(cuMemAllocAsync(&address, 64, NULL));
  OK(cuMemsetD32Async(address, 7, 16, NULL));
  OK(launch(kernel("append"), 1, 1, 0, NULL, address, 8));
  OK(cuMemcpyDtoDAsync(result, address, 4, NULL));
  OK(cuMemFreeAsync(address, NULL));
  SAME(used(pool), 64);
  open_gate();
  SAME(word(result, 0), 78);
  SAME(used(pool), 0);

  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .maxSize = 100,
                               .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  OK(cuMemPoolCreate(&pool, &properties));
  OK(cuMemAllocFromPoolAsync(&address, 64, pool, NULL));
  SAME(pointer_attribute(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address), pool);
  FAILS(OUT_OF_MEMORY, cuMemAllocFromPoolAsync(&result, 64, pool, NULL));
  OK(cuMemPoolDestroy(pool));
  OK(cuMemFree(address));
}

int main(int count, char **arguments) {
  start(arguments[1]);
  device_memory();
  boxes();
  host_memory();
  managed_memory();
  pools();
}
