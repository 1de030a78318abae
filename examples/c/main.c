// Calls examples/divide.mlir, compiled ahead of time. See docs/c.md.

#include "divide.h"

#include <stdio.h>

static void print(const int32_t *values, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    printf("%d%c", values[i], i + 1 < count ? ' ' : '\n');
}

int main(void) {
  int32_t a[] = {7, -7, 7, -7}, b[] = {2, 2, -2, -2};
  int64_t shape[] = {4};
  SubfloorContext context = {0};
  SubfloorTensor arguments[] = {subfloorTensor(a, SUBFLOOR_INT32, 1, shape),
                                subfloorTensor(b, SUBFLOOR_INT32, 1, shape)};

  // The call allocates the result.
  SubfloorTensor result = {0};
  if (subfloor_divide(&context, arguments, &result) != SUBFLOOR_OK) {
    fprintf(stderr, "%s\n", context.error);
    return 1;
  }
  print(result.data, result.shape[0]);
  subfloorRelease(&context, &result);

  // The caller supplies the result. A stride of 0 repeats the first divisor.
  int32_t halves[4];
  result = subfloorTensor(halves, SUBFLOOR_INT32, 1, shape);
  arguments[1].strides[0] = 0;
  if (subfloor_divide(&context, arguments, &result) == SUBFLOOR_OK)
    print(halves, 4);

  b[0] = 0;
  if (subfloor_divide(&context, arguments, &result) != SUBFLOOR_OK)
    puts(context.error);
  return 0;
}
