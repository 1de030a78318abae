"""What each of the six divisions gives."""

import numpy as np

from ..Agreement import reference

# The rounding of each division, and which results of `divmod` it gives.
DIVISIONS = {
    "floor_divide": ("floor", 0),
    "remainder": ("floor", 1),
    "divmod": ("floor", slice(None)),
    "fmod": ("trunc", 1),
    "ceil_divide": ("ceil", 0),
    "trunc_divide": ("trunc", 0),
}


def expect(name, a, b):
    """What the division called `name` gives for arrays, with `on_zero="zero"`."""
    rounding, which = DIVISIONS[name]
    dtype = np.floor_divide.resolve_dtypes((a.dtype, b.dtype, None))[2]
    a, b = np.broadcast_arrays(a.astype(dtype), b.astype(dtype))
    return tuple(reference.divmod(a, b, rounding, "zero"))[which]
