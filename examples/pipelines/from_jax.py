"""Compiles a JAX function with Subfloor. Needs jax and iree-base-compiler."""

import jax
import numpy as np
import subfloor
from iree.compiler import ir, passmanager


def to_linalg(exported: jax.export.Exported) -> str:
    with ir.Context():
        module = ir.Module.parse(exported.mlir_module())
        passes = "builtin.module(inline, iree-stablehlo-input-transformation-pipeline)"
        passmanager.PassManager.parse(passes).run(module.operation)
        return str(module)


def hours(seconds: jax.Array, per_hour: jax.Array) -> tuple[jax.Array, jax.Array]:
    return seconds // per_hour, seconds % per_hour


arguments = np.array([7200, 4_000_000_000], np.uint32), np.array([3600, 1], np.uint32)
main = subfloor.compile(to_linalg(jax.export.export(jax.jit(hours))(*arguments))).main
for result in main(*arguments):
    print(result.dtype, result)
