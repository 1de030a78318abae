"""Programs that come from JAX and ONNX keep their signs (docs/pipelines.md)."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import subfloor

EXAMPLES = Path(__file__).parents[3] / "examples/pipelines"


def test_the_type_that_an_importer_noted():
    main = subfloor.compile("""
        func.func @main(%a: tensor<?xi8> {iree.abi.encoding = tensor<?xui8>})
            -> (tensor<?xi8> {iree.abi.encoding = tensor<?xui8>},
                tensor<?xi8> {iree.abi.encoding = tensor<?xsi8>}) {
          return %a, %a : tensor<?xi8>, tensor<?xi8>
        }""").main
    unsigned, signed = main(np.array([200], np.uint8))
    assert (unsigned.dtype, unsigned.tolist()) == (np.uint8, [200])
    assert (signed.dtype, signed.tolist()) == (np.int8, [-56])


@pytest.mark.parametrize(
    ("frontend", "expected"),
    [
        ("jax", "uint32 [ 2 4000000000] uint32 [0 0]"),
        ("onnx", "uint8 [200 1] uint8 [ 0 120]"),
    ],
)
def test_example(frontend, expected, capsys):
    pytest.importorskip("iree.compiler")
    pytest.importorskip(frontend)
    runpy.run_path(str(EXAMPLES / f"from_{frontend}.py"))
    assert capsys.readouterr().out.split() == expected.split()
