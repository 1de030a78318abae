"""A call, what it should give, and the comparison."""

from dataclasses import dataclass

import numpy as np

from . import ir
from .reference import Failure, find_differences, floor_divide


@dataclass
class Case:
    function: ir.Function
    arguments: list
    # An array, a list of them, or a Failure.
    expected: object
    label: str = ""


def divide(function, a, b, on_zero="error"):
    return Case(function, [a, b], floor_divide(a, b, on_zero))


def compare_failure(actual, expected):
    location = expected.location or ir.LOCATION
    is_right = (
        isinstance(actual, Failure)
        and actual.kind in (None, expected.kind)
        and actual.location in (None, location)
    )
    return None if is_right else f"got {actual}, not {expected.kind} at {location}"


def compare_array(actual, expected, arguments):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"got {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    differs = find_differences(actual, expected)
    if not differs.any():
        return None
    first = tuple(map(int, np.argwhere(differs)[0]))
    try:
        inputs = [np.broadcast_to(x, expected.shape)[first].item() for x in arguments]
    except ValueError:
        inputs = "the arguments"
    return (
        f"{differs.sum()} of {differs.size} elements differ; at {first}, "
        f"{inputs} gave {actual[first].item()!r}, not {expected[first].item()!r}"
    )


def compare(case, actual):
    """Says what is wrong with the outcome `actual`, if anything."""
    expected = case.expected
    if isinstance(expected, Failure):
        return compare_failure(actual, expected)
    if isinstance(actual, Failure):
        return f"failed with {actual}"
    expected = expected if isinstance(expected, list) else [expected]
    for index, pair in enumerate(zip(actual, expected, strict=True)):
        if problem := compare_array(*pair, case.arguments):
            return f"result {index}: {problem}"
    return None


def check(backend, cases):
    cases = list(cases)
    assert cases
    outcomes = backend.run([(case.function, case.arguments) for case in cases])
    problems = [
        f"{case.label} {problem}\n"
        f"arguments: {ir.join(map(repr, case.arguments))[:400]}\n"
        f"{ir.module([case.function])[:4000]}"
        for case, outcome in zip(cases, outcomes, strict=True)
        if (problem := compare(case, outcome))
    ]
    if problems:
        summary = f"{len(problems)} of {len(cases)} cases are wrong"
        raise AssertionError("\n".join([summary, *problems[:3]]))
