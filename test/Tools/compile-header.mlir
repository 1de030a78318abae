// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: subfloor-compile %s --emit=obj -o a.o --header=a.h
// RUN: subfloor-compile %s --emit=obj -o b.o --header=b.h --symbol-prefix=b_
// RUN: FileCheck %s < a.h

// Headers need no other file, and can be included twice or with each other.
// DEFINE: %{strict} = -Wall -Wextra -Werror -pedantic -trigraphs -fsyntax-only \
// DEFINE:   -include a.h -include b.h -include a.h /dev/null
// RUN: cc -x c -std=c99 %{strict}
// RUN: c++ -x c++ -std=c++11 %{strict}
// RUN: cc -x c -I%root_dir/include -include subfloor-c/Runtime.h %{strict}

// The header declares exactly the symbols of the object, one for each function.
// RUN: llvm-nm --defined-only --extern-only -j a.o | sort > defined
// RUN: sed -n 's/.*SubfloorStatus \(subfloor_.*\)($/\1/p' a.h | sort | diff - defined
// RUN: count 5 < defined

// CHECK:      /** @"main"
// CHECK-NEXT:  *  arguments[0]: int8[?, 4], signed or unsigned{{$}}
// CHECK-NEXT:  *  arguments[1]: uint8[]{{$}}
// CHECK-NEXT:  *  results[0]: uint8[2] */
// CHECK-NEXT: SubfloorStatus subfloor_main(
func.func @main(%a: tensor<?x4xi8>, %b: tensor<ui8>) -> tensor<2xi8> {
  %0 = subfloor.fill_constant value(200) dtype(uint8) : tensor<2xi8>
  return %0 : tensor<2xi8>
}

// A name that is an identifier keeps it, even if another is changed into it.
// CHECK:      /** @"a_b" */
// CHECK-NEXT: SubfloorStatus subfloor_a_b(

// CHECK: /** @"\2A/ #error /\2A \3F\3F/\0A\5C" */
func.func @"*/ #error /* ??/\n\\"() { return }

// CHECK: /** @"gr\C3\B6\C3\9Fe" */
func.func @"größe"() { return }

func.func @a.b() { return }
func.func @a_b() { return }

// CHECK-NOT: helper
func.func private @helper() { return }
