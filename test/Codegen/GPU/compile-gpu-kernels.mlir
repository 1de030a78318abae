// RUN: subfloor-opt %s --subfloor-compile-gpu-kernels=format=nvvm | FileCheck %s
// RUN: subfloor-opt %s --subfloor-compile-gpu-kernels | FileCheck %s --check-prefix=PTX -DCHIP=sm_80
// RUN: subfloor-opt %s --subfloor-compile-gpu-kernels=chip=sm_90 | FileCheck %s --check-prefix=PTX -DCHIP=sm_90
// RUN: not subfloor-opt %s --subfloor-compile-gpu-kernels=chip=sm_50 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not subfloor-opt %s --subfloor-compile-gpu-kernels=format=elf 2>&1 | FileCheck %s --check-prefix=FORMAT

// PTX: gpu.binary @kernels {{.+}}.target [[CHIP]]{{.+}}fma.rn.f32
// OLD: 'sm_50' is no supported chip
// FORMAT: 'elf' is no format

// Exact math needs no libdevice.
// CHECK: llvm.func @kernel({{.+}}llvm.byval{{.+}}nvvm.kernel
// CHECK: nvvm.read.ptx.sreg.ctaid.x
// CHECK: llvm.intr.fma
gpu.module @kernels {
  gpu.func @kernel(%out: !llvm.ptr<1>, %table: !llvm.ptr {llvm.byval = f32}) kernel {
    %block = gpu.block_id x
    %word = arith.index_cast %block : index to i32
    %x = arith.sitofp %word : i32 to f32
    %y = llvm.load %table : !llvm.ptr -> f32
    %0 = math.fma %x, %y, %y : f32
    llvm.store %0, %out : f32, !llvm.ptr<1>
    gpu.return
  }
}
