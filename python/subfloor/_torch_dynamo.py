"""Keeps Dynamo, the tracer of `torch.compile`, out of our own Python code.

After a call that it cannot put in its graph, Dynamo tries to compile each function
that the call runs. That would replace our uses of NumPy with PyTorch's imitation.
`torch.compiler.disable` prevents it too, but takes a second to import.
"""

import sys
from collections.abc import Iterator
from types import FunctionType

import torch

import subfloor


def _find_functions() -> Iterator[FunctionType]:
    for name in [x for x in list(sys.modules) if x.startswith("subfloor.")]:
        for value in vars(sys.modules[name]).values():
            for member in vars(value).values() if isinstance(value, type) else [value]:
                if isinstance(member, FunctionType) and member.__module__ == name:
                    yield member


def hide_from_dynamo() -> None:
    """It can still follow a division from the caller's code to its operator."""
    eval_frame = torch._C._dynamo.eval_frame
    skip = eval_frame._FrameAction.SKIP
    with_its_callees = eval_frame._FrameExecStrategy(skip, skip)
    for function in _find_functions():
        eval_frame.set_code_exec_strategy(function.__code__, with_its_callees)
        if function.__name__ in subfloor.__all__:
            vars(function)["_torchdynamo_disable"] = True
