// RUN: rm -rf %t && mkdir -p %t/out && cd %t

// RUN: subfloor-compile %s --emit=llvm | FileCheck %s --check-prefix=LLVM
// LLVM: define {{.*}}i32 @subfloor_main(ptr

// RUN: subfloor-compile %s --emit=asm --triple=x86_64-linux-gnu --cpu=x86-64-v3 \
// RUN:   | FileCheck %s --check-prefix=AVX2
// AVX2: vdivps {{.*}}ymm
// RUN: subfloor-compile %s --emit=asm --triple=aarch64-linux-gnu \
// RUN:   | FileCheck %s --check-prefix=NEON
// NEON: fdiv v{{[0-9]+}}.4s

// Only the entry is visible, so several objects can be linked together.
// RUN: subfloor-compile %s --emit=obj --symbol-prefix=my_ -o my.o
// RUN: llvm-nm --defined-only --extern-only -j my.o \
// RUN:   | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not={{.}}
// SYMBOLS: my_main

// DEFINE: %{fail} = not subfloor-compile %s --header=out/h.h
// RUN: %{fail} --emit=obj 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: name the output file with -o
// RUN: %{fail} --emit=ptx -o out/o 2>&1 | FileCheck %s --check-prefix=CUDA
// RUN: %{fail} --emit=obj -o out/o --cubin 2>&1 | FileCheck %s --check-prefix=CUDA
// RUN: %{fail} --emit=obj -o out/o --chip=sm_80 2>&1 | FileCheck %s --check-prefix=CUDA
// CUDA: error: --{{.*}} needs --target=cuda
// RUN: %{fail} --emit=obj -o out/o --cpu=abacus 2>&1 | FileCheck %s --check-prefix=ABACUS
// RUN: %{fail} --emit=obj -o out/o --triple=abacus 2>&1 | FileCheck %s --check-prefix=ABACUS
// RUN: %{fail} --emit=obj -o out/o --symbol-prefix='abacus;' 2>&1 | FileCheck %s --check-prefix=ABACUS
// RUN: env CXX=abacus %{fail} --emit=shared -o out/o 2>&1 | FileCheck %s --check-prefix=ABACUS
// ABACUS: error: {{.*}}abacus
// RUN: %{fail} --emit=obj -o out/o --triple=x86_64-linux-gnux32 2>&1 | FileCheck %s --check-prefix=ILP32
// RUN: %{fail} --emit=obj -o out/o --triple=aarch64-linux-gnu_ilp32 2>&1 | FileCheck %s --check-prefix=ILP32
// ILP32: error: cannot compile for
// RUN: %{fail} --emit=shared -o out/o --runtime=missing.a 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: error: linking with {{.*}} failed
// RUN: cp %s copy.mlir
// RUN: not subfloor-compile copy.mlir --emit=asm -o ./copy.mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SOURCE
// SOURCE: error: 'copy.mlir': is both source and output

// No failure has left a file behind.
// RUN: ls -A out | count 0

func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = subfloor.floordiv %a, %b : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
