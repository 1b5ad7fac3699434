// What mlir-translate makes of C reads, is the same IR once printed, and runs.
// REQUIRES: clang-22, mlir-opt-22, mlir-translate-22
// RUN: clang-22 %s -lm -o native && ./native > wanted
// RUN: for flags in -O0 '-O0 -g' -O2 '-O2 -g -ffast-math'; do \
// RUN:   clang-22 $flags -S -emit-llvm %s -o - | mlir-translate-22 --import-llvm -o in.mlir \
// RUN:   && oxide-opt in.mlir | mlir-opt-22 -o /dev/null && oxide-opt in.mlir --print-op-generic | mlir-opt-22 -o /dev/null \
// RUN:   && oxide-run in.mlir | head -1 | diff wanted - || exit; done

int printf(const char *, ...);
void *calloc(unsigned long, unsigned long);
void *realloc(void *, unsigned long);
void free(void *);

static int sum(int count, ...) {
  __builtin_va_list list, copy;
  __builtin_va_start(list, count);
  __builtin_va_copy(copy, list);
  int total = 0;
  while (count--) total += __builtin_va_arg(copy, int);
  __builtin_va_end(copy);
  __builtin_va_end(list);
  return total;
}

int next(int x) { return x + 1; }
int other_name(int) __attribute__((alias("next")));

int main(void) {
  volatile int length = 40;
  int n = length, total = 0, most = 0, on_stack[n];
  int *on_heap = realloc(calloc(n, sizeof(int)), 2 * n * sizeof(int));
  __builtin_prefetch(on_heap);
  __asm__ volatile("" ::: "memory");
  for (int i = 0; i < n; i++) on_stack[i] = on_heap[i] + i * 7 % 11;
  for (int i = 0; i < n; i++) {
    total += on_stack[i];
    most = on_stack[i] > most ? on_stack[i] : most;
  }
  free(on_heap);
  if (__builtin_expect(total < 0, 0)) goto end;
  printf("%d %d %ld %g\n", sum(2, total, most), other_name(n), __builtin_lround(n / 3.0), __builtin_ldexp(n, 2));
end:
  return 0;
}
