// Calls cuda.mlir with arguments on the host, and fetches the result.

#include "q.h"

#include <stdio.h>

int main(void) {
  int32_t a[] = {7, -7}, b[] = {2, 2}, q[2];
  int64_t shape[] = {1, 2};
  SubfloorContext context = {0};
  SubfloorTensor arguments[] = {subfloorTensor(a, SUBFLOOR_INT32, 2, shape),
                                subfloorTensor(b, SUBFLOOR_INT32, 2, shape)};
  SubfloorTensor result = {0};
  SubfloorTensor fetched = subfloorTensor(q, SUBFLOOR_INT32, 2, shape);
  if (subfloor_main(&context, arguments, &result) ||
      subfloorCopy(&context, &result, &fetched) ||
      subfloorSynchronize(&context)) {
    fprintf(stderr, "%s\n", context.error);
    return 1;
  }
  printf("on the GPU: %d\n%d %d\n", result.place == SUBFLOOR_GPU, q[0], q[1]);
  subfloorRelease(&context, &result);
  return 0;
}
