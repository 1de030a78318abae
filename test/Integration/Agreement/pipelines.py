"""The ways to run a program in somebody else's pipeline (X1 to X4)."""

import functools
import re
import tempfile

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__ as features

from . import ir
from .backends import Backend, Stock, parse_failure, run_tool


def write_schedule(ranks):
    """Tiles each linalg op of these ranks, and vectorises the tiles with masks."""
    op = "!transform.any_op"
    text, actions = [], []
    for rank in ranks:
        sizes = [1] * (rank - 1) + [16]
        actions.append(f"@match{rank} -> @vectorize{rank}")
        text.append(f"""
            transform.named_sequence @match{rank}(%op: {op} {{transform.readonly}})
                -> {op} {{
              transform.match.operation_name %op ["linalg.generic"] : {op}
              transform.match.structured %op : {op} {{
              ^bb0(%it: {op}):
                %rank = transform.match.structured.rank %it
                    : ({op}) -> !transform.param<i64>
                %wanted = transform.param.constant {rank} -> !transform.param<i64>
                transform.match.param.cmpi eq %rank, %wanted : !transform.param<i64>
                transform.match.structured.yield
              }}
              transform.yield %op : {op}
            }}
            transform.named_sequence @vectorize{rank}(
                %op: {op} {{transform.consumed}}) {{
              %tile, %loops:{rank} = transform.structured.tile_using_for %op
                  tile_sizes {sizes} : ({op}) -> ({ir.join([op] * (rank + 1))})
              transform.structured.vectorize %tile vector_sizes {sizes}
                  {{vectorize_nd_extract}} : {op}
              transform.yield
            }}""")
    return f"""
        module attributes {{transform.with_named_sequence}} {{
          {"".join(text)}
          transform.named_sequence @__transform_main(
              %root: {op} {{transform.consumed}}) {{
            %done = transform.foreach_match in %root {ir.join(actions)} : ({op}) -> {op}
            %functions = transform.structured.match ops{{["func.func"]}} in %done
                : ({op}) -> {op}
            transform.apply_patterns to %functions {{
              transform.apply_patterns.vector.lower_masked_transfers
            }} : {op}
            transform.yield
          }}
        }}""".encode()


class Exit(Stock):
    """`--subfloor-to-linalg` for a CPU, and then upstream's vectoriser or loops."""

    def __init__(self, cpu=None, vectorizes=False):
        self.options = f"cpu={cpu}" if cpu else ""
        self.vectorizes = vectorizes
        if cpu:
            self.flags = [f"-march={cpu.replace('host', 'native')}"]
            # With these, LLVM flushes a subnormal bfloat16 that it only moves.
            self.flags += ["-mno-avx512bf16", "-mno-avxneconvert"]

    def vectorize(self, text):
        if not self.vectorizes:
            return text
        with tempfile.NamedTemporaryFile(suffix=".mlir") as schedule:
            schedule.write(write_schedule(ranks=(1, 2)))
            schedule.flush()
            return run_tool(
                "mlir-opt",
                f"--transform-preload-library=transform-library-paths={schedule.name}",
                "--transform-interpreter",
                input=text,
            )

    def lower(self, text):
        flag = f"--subfloor-to-linalg={self.options}"
        return self.vectorize(run_tool("subfloor-opt", flag, input=text))


class Pass(Exit):
    """`subfloor-expand-division` on a program that has only upstream's ops."""

    def lower(self, text):
        text = run_tool("mlir-opt", "--convert-elementwise-to-linalg", input=text)
        flag = f"--subfloor-expand-division={self.options}"
        return run_tool("subfloor-opt", flag, input=self.vectorize(text))


class Iree(Backend):
    """`--subfloor-to-linalg`, and then IREE for a CPU of which it knows nothing."""

    def load(self, functions):
        import iree.compiler
        import iree.runtime

        source = ir.module([function.without_scalars() for function in functions])
        binary = iree.compiler.compile_str(
            run_tool("subfloor-opt", "--subfloor-to-linalg", input=source),
            target_backends=["llvm-cpu"],
            extra_args=[
                "--iree-llvmcpu-target-cpu=generic",
                "--iree-input-demote-f64-to-f32=false",
            ],
        )
        config = iree.runtime.Config("local-sync")
        module = iree.runtime.VmModule.copy_buffer(config.vm_instance, binary)
        loaded = iree.runtime.load_vm_module(module, config)
        return [
            functools.partial(self.call, loaded[f"f{i}"], function.results)
            for i, function in enumerate(functions)
        ]

    @staticmethod
    def call(entry, types, arguments):
        try:
            results = entry(*(np.array(x, order="C") for x in arguments))
        except RuntimeError as error:
            return parse_failure(re.search(r"FAILED_PRECONDITION; (.*)", str(error))[1])
        results = results if len(types) > 1 else [results]
        pairs = zip(results, types, strict=True)
        return [x.to_host().view(type.dtype).copy() for x, type in pairs]


def list_variants(name, kind):
    cpus = {"": None}
    if features.get("AVX2"):
        cpus |= {"-v3": "x86-64-v3", "-host": "host"}
    return {
        f"{name}{suffix}{form}": kind(cpu, vectorizes=bool(form))
        for suffix, cpu in cpus.items()
        for form in ("", "-vectors")
    }


EXITS, PASSES = list_variants("exit", Exit), list_variants("pass", Pass)
# This one is `Stock`, on which every test runs.
del EXITS["exit"]
