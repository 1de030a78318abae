"""Prints a function with the given number of branches, one within another."""

import sys

TYPE = "tensor<?xi32>"
depth = int(sys.argv[1])
print(f"func.func @main(%c: i1, %a: {TYPE}) {{")
for i in range(depth):
    print(f"%r{i} = scf.if %c -> {TYPE} {{")
for i in reversed(range(depth)):
    inner = f"%r{i + 1}" if i + 1 < depth else "%a"
    print(f"scf.yield {inner} : {TYPE} }} else {{ scf.yield %a : {TYPE} }}")
print("return }")
