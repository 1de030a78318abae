// Each stage reads the file that the one before wrote, and the end is that of
// the whole pipeline. The files keep the locations, which errors are made of.
// DEFINE: %{options} =
// DEFINE: %{format} = --mlir-print-debuginfo
// DEFINE: %{opt} = subfloor-opt %{format}
// DEFINE: %{stages} = \
// DEFINE:   %{opt} %s --subfloor-stage-input%{options} -o %t.input && \
// DEFINE:   %{opt} %t.input --subfloor-stage-linalg%{options} -o %t.linalg && \
// DEFINE:   %{opt} %t.linalg --subfloor-stage-fusion%{options} -o %t.fusion && \
// DEFINE:   %{opt} %t.fusion --subfloor-stage-launch%{options} -o %t.launch && \
// DEFINE:   %{opt} %t.launch --subfloor-stage-loops%{options} -o %t.loops && \
// DEFINE:   %{opt} %t.loops --subfloor-stage-expansion%{options} -o %t.expansion && \
// DEFINE:   subfloor-opt %t.expansion --subfloor-stage-llvm%{options} -o %t.llvm && \
// DEFINE:   diff %t.whole %t.llvm

// RUN: subfloor-opt %s --subfloor-to-llvm -o %t.whole
// RUN: %{stages}
// REDEFINE: %{format} = --emit-bytecode
// RUN: %{stages}

// The compiler takes the output of the first three stages.
// RUN: subfloor-run %s | FileCheck %s
// RUN: subfloor-run %t.input | FileCheck %s
// RUN: subfloor-run %t.linalg | FileCheck %s
// RUN: subfloor-run %t.fusion | FileCheck %s
// RUN: not subfloor-run %t.launch 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: not subfloor-run %t.loops 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: not subfloor-run %t.expansion 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: not subfloor-run %t.llvm 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: not subfloor-compile %t.input --target=cuda --emit=ptx 2>&1 | FileCheck %s --check-prefix=TARGET

// RUN: subfloor-opt %s --subfloor-to-nvvm -o %t.whole
// REDEFINE: %{options} = =use-device
// RUN: %{stages}
// REDEFINE: %{format} = --mlir-print-debuginfo
// RUN: %{stages}
// RUN: %mock_cuda %run_on_mock %t.fusion | FileCheck %s
// RUN: not %mock_cuda %run_on_mock %t.loops 2>&1 | FileCheck %s --check-prefix=LATE

// LATE: error: the program is past subfloor-stage-fusion
// TARGET: error: the stages that made this program ran without use-device

func.func @split(%a: tensor<?x?xui8>, %b: tensor<?xui8>) -> (tensor<?x?xui8>, tensor<?x?xui8>) {
  %q, %r = subfloor.divmod %a, %b : tensor<?x?xui8>, tensor<?xui8> -> tensor<?x?xui8>
  return %q, %r : tensor<?x?xui8>, tensor<?x?xui8>
}

func.func @corner(%a: tensor<?xbf16>, %v: f32, %n: index) -> (tensor<?xbf16>, bf16) {
  %b = subfloor.fill_constant value(%v : f32) sizes(%n : index) : tensor<?xbf16>
  %q = subfloor.floordiv %a, %b : tensor<?xbf16>, tensor<?xbf16> -> tensor<?xbf16>
  %c0 = arith.constant 0 : index
  %first = tensor.extract %q[%c0] : tensor<?xbf16>
  return %q, %first : tensor<?xbf16>, bf16
}

// The loop keeps the divisions from being folded.
// CHECK: uint8[3] = [28, 22, 0]
func.func @main() -> tensor<3xui8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %start = subfloor.constant dense<[255, 200, 8]> : tensor<3xui8>
  %three = subfloor.fill_constant value(3) : tensor<ui8>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%x = %start) -> tensor<3xui8> {
    %q = subfloor.floordiv %x, %three : tensor<3xui8>, tensor<ui8> -> tensor<3xui8>
    scf.yield %q : tensor<3xui8>
  }
  return %r : tensor<3xui8>
}
