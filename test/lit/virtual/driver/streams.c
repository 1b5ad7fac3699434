// The order of work in streams and between them. A gate holds a stream up, so nothing here is timed.
// REQUIRES: nvcc
// RUN: %S/Inputs/run-c %s
// RUN: %S/Inputs/run-c %s -DCUDA_API_PER_THREAD_DEFAULT_STREAM
#include "check.h"

static CUstream stream(unsigned flags) {
  CUstream result;
  OK(cuStreamCreate(&result, flags));
  return result;
}

static CUevent event(unsigned flags) {
  CUevent result;
  OK(cuEventCreate(&result, flags));
  return result;
}

static void append(CUstream in, CUdeviceptr digits, int digit) {
  OK(launch(kernel("append"), 1, 1, 0, in, digits, digit));
}

static void implicit_order(void) {
  CUdeviceptr digits = zeros(1);
  CUstream first = stream(0), second = stream(0), apart = stream(CU_STREAM_NON_BLOCKING);
  close_gate(first);
  append(first, digits, 3);
  // A blocking stream does not wait for another.
  append(second, digits, 1);
  OK(cuStreamSynchronize(second));
  append(CU_STREAM_LEGACY, digits, 4);
  append(CU_STREAM_PER_THREAD, digits, 5);
  append(apart, digits, 2);
  OK(cuStreamSynchronize(apart));
  FAILS(NOT_READY, cuStreamQuery(first));
  FAILS(NOT_READY, cuStreamQuery(CU_STREAM_LEGACY));
  OK(cuStreamDestroy(first));
  FAILS(INVALID_HANDLE, cuStreamQuery(first));
  open_gate();
  SAME(word(digits, 0), 12345);

  close_gate(second);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  SAME(word(digits, 0), 12345);
#else
  FAILS(NOT_READY, cuStreamQuery(NULL));
#endif
  open_gate();
  OK(cuCtxSynchronize());
}

static void events(void) {
  CUdeviceptr digits = zeros(1);
  CUstream first = stream(CU_STREAM_NON_BLOCKING), second = stream(CU_STREAM_NON_BLOCKING);
  CUevent begin = event(0), end = event(0), untimed = event(CU_EVENT_DISABLE_TIMING);
  float time;
  OK(cuEventQuery(end));
  OK(cuStreamWaitEvent(second, end, 0));
  OK(cuEventRecord(begin, first));
  FAILS(INVALID_HANDLE, cuEventElapsedTime(&time, begin, end));
  close_gate(first);
  append(first, digits, 1);
  OK(cuEventRecord(end, first));
  OK(cuEventRecord(untimed, first));
  OK(cuStreamWaitEvent(second, untimed, 0));
  // The wait is for the record that came before it.
  OK(cuEventRecord(untimed, NULL));
  OK(cuEventSynchronize(untimed));
  append(second, digits, 2);
  FAILS(NOT_READY, cuStreamQuery(second));
  FAILS(NOT_READY, cuEventQuery(end));
  FAILS(NOT_READY, cuEventElapsedTime(&time, begin, end));
  open_gate();
  OK(cuStreamSynchronize(second));
  SAME(word(digits, 0), 12);
  OK(cuEventElapsedTime(&time, begin, end));
  SAME(time > 0, 1);
  FAILS(INVALID_HANDLE, cuEventElapsedTime(&time, begin, untimed));
  OK(cuEventDestroy(end));
  FAILS(INVALID_HANDLE, cuEventRecord(end, first));
  FAILS(INVALID_HANDLE, cuEventQuery((CUevent)first));
}

// Pageable memory is read during the call, and pinned memory when the stream gets there.
static void when_copies_read(void) {
  CUdeviceptr words = zeros(2);
  uint32_t pageable = 1, *pinned;
  OK(cuMemAllocHost((void **)&pinned, 4));
  *pinned = 1;
  close_gate(NULL);
  OK(cuMemcpyHtoDAsync(words, &pageable, 4, NULL));
  OK(cuMemcpyHtoDAsync(words + 4, pinned, 4, NULL));
  pageable = *pinned = 2;
  open_gate();
  SAME(word(words, 0), 1);
  SAME(word(words, 1), 2);
}

static void values(void) {
  CUdeviceptr flag = zeros(2), digits = zeros(1);
  CUstream first = stream(0), second = stream(0);
  OK(cuStreamWaitValue32(first, flag, 5, CU_STREAM_WAIT_VALUE_GEQ));
  append(first, digits, 2);
  // The comparison is cyclic, so this is less than 5.
  OK(cuStreamWriteValue32(second, flag, -1, 0));
  append(second, digits, 1);
  OK(cuStreamSynchronize(second));
  FAILS(NOT_READY, cuStreamQuery(first));
  CUstreamBatchMemOpParams ops[] = {
      {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_64, flag, {.value64 = 9ull << 32 | 6}}},
      {.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, flag + 4, {9}, CU_STREAM_WAIT_VALUE_EQ}}};
  OK(cuStreamBatchMemOp(second, 2, ops, 0));
  OK(cuCtxSynchronize());
  SAME(word(digits, 0), 12);
}

static void callback(CUstream in, CUresult status, void *result) {
  OK(status);
  *(CUresult *)result = cuStreamSynchronize(in);
}

static void properties(void) {
  CUstream in;
  CUresult result = CUDA_SUCCESS;
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  int least, greatest, priority;
  OK(cuCtxGetStreamPriorityRange(&least, &greatest));
  OK(cuStreamCreateWithPriority(&in, 0, -100));
  OK(cuStreamGetPriority(in, &priority));
  SAME(priority == greatest && greatest < least, 1);
  OK(cuStreamIsCapturing(in, &capture));
  SAME(capture, CU_STREAM_CAPTURE_STATUS_NONE);
  OK(cuStreamAddCallback(in, callback, &result, 0));
  OK(cuStreamSynchronize(in));
  FAILS(NOT_PERMITTED, result);
}

int main(int count, char **arguments) {
  start(arguments[1]);
  implicit_order();
  events();
  when_copies_read();
  values();
  properties();
}
