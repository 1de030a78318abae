"""The code on the manual's pages runs."""

import re
import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize(
    ("page", "needs"),
    [("python", "numpy"), ("numpy", "pandas"), ("jit", "numpy"), ("pytorch", "torch")],
)
def test_page(tmp_path, page, needs):
    pytest.importorskip(needs)
    text = (DOCS / f"{page}.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    runpy.run_path(str(tmp_path / "manual.py"))
