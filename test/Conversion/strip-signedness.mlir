// RUN: subfloor-opt %s --subfloor-strip-signedness --split-input-file --allow-unregistered-dialect \
// RUN:   | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2xi8> = dense<[1, -1]>
memref.global "private" constant @table : memref<2xui8> = dense<[1, 255]>

// CHECK-LABEL: @known(%arg0: i1, %arg1: tensor<?xi8> {other.type = tensor<?xui8>}) -> tensor<?xi8>
// CHECK-NOT: {{ui8|cast}}
// CHECK: return
func.func @known(%c: i1, %a: tensor<?xui8> {other.type = tensor<?xui8>}) -> tensor<?xui8> {
  %0 = scf.if %c -> tensor<?xui8> {
    %1 = func.call @known(%c, %a) : (i1, tensor<?xui8>) -> tensor<?xui8>
    scf.yield %1 : tensor<?xui8>
  } else {
    %1 = tensor.bitcast %a : tensor<?xui8> to tensor<?xi8>
    %2 = builtin.unrealized_conversion_cast %1 : tensor<?xi8> to tensor<?xui8>
    scf.yield %2 : tensor<?xui8>
  }
  cf.br ^exit(%0 : tensor<?xui8>)
^exit(%result: tensor<?xui8>):
  return %result : tensor<?xui8>
}

// -----

// The cast is still unsigned, and no cast stands between two foreign ops (X5).
// CHECK-LABEL: @foreign(%arg0: tensor<4xi8>) -> (tensor<4xf32>, tensor<4xi16>)
// CHECK-NEXT: %[[U:.+]] = builtin.unrealized_conversion_cast %arg0 : tensor<4xi8> to tensor<4xui8>
// CHECK-NEXT: %[[WIDE:.+]] = tosa.cast %[[U]] : (tensor<4xui8>) -> tensor<4xui16>
// CHECK-NEXT: tosa.cast %[[WIDE]] : (tensor<4xui16>) -> tensor<4xf32>
// CHECK-NEXT: builtin.unrealized_conversion_cast %[[WIDE]] : tensor<4xui16> to tensor<4xi16>
func.func @foreign(%a: tensor<4xui8>) -> (tensor<4xf32>, tensor<4xui16>) {
  %wide = tosa.cast %a : (tensor<4xui8>) -> tensor<4xui16>
  %f = tosa.cast %wide : (tensor<4xui16>) -> tensor<4xf32>
  return %f, %wide : tensor<4xf32>, tensor<4xui16>
}

// -----

// CHECK-LABEL: func.func private @declared(tensor<*xui32>, ui8) -> ui8
func.func private @declared(tensor<*xui32>, ui8) -> ui8

// CHECK-LABEL: @calls(%arg0: tensor<?xi32>, %arg1: i8) -> i8
// CHECK: linalg.generic {{.+}} ins(%arg0
// CHECK: builtin.unrealized_conversion_cast %in : i32 to ui32
// CHECK: tensor.cast %{{.+}} : tensor<?xui32> to tensor<*xui32>
// CHECK: call @declared({{.+}}) : (tensor<*xui32>, ui8) -> ui8
// CHECK: vector.print %{{.+}} : ui8
func.func @calls(%a: tensor<?xui32>, %b: ui8) -> ui8 {
  %any = tensor.cast %a : tensor<?xui32> to tensor<*xui32>
  %0 = call @declared(%any, %b) : (tensor<*xui32>, ui8) -> ui8
  vector.print %b : ui8
  return %0 : ui8
}

// -----

// CHECK-LABEL: @named(%arg0: ui8) -> ui8
// CHECK-NEXT: return %arg0 : ui8
func.func @named(%a: ui8) -> ui8 {
  return %a : ui8
}

// CHECK-LABEL: @regions
// CHECK-NEXT: "other.map"
// CHECK-NEXT: ^bb0(%[[X:.+]]: ui8):
// CHECK-NEXT: builtin.unrealized_conversion_cast %[[X]] : ui8 to i8
// CHECK-NEXT: tensor.from_elements %{{.+}} : tensor<1xi8>
// CHECK: "other.yield"(%{{.+}}) : (tensor<1xui8>)
func.func @regions() {
  "other.map"() ({
  ^bb0(%x: ui8):
    %t = tensor.from_elements %x : tensor<1xui8>
    "other.yield"(%t) : (tensor<1xui8>) -> ()
  }) {callee = @named} : () -> ()
  return
}

// -----

// An entry goes on telling its callers the types of the source (R3).
// CHECK: arguments [#subfloor_exec.port<tensor<?xui8>, uint8, cpu>]
// CHECK: subfloor_exec.argument 0 : tensor<?xi8>
subfloor_exec.entry @subfloor_main "main" = @body
    arguments [#subfloor_exec.port<tensor<?xui8>, uint8, cpu>] results []
func.func private @body() {
  %a = subfloor_exec.argument 0 : tensor<?xui8>
  return
}
