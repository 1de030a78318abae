"""Large results, whose memory is kept for the next."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import subfloor

LARGE = 40 << 20


def test_reused_memory_is_not_seen():
    """E1."""
    source = f"""func.func @main() -> tensor<{LARGE}xi8> {{
      %0 = subfloor.empty : tensor<{LARGE}xi8>
      return %0 : tensor<{LARGE}xi8>
    }}"""
    for empty in [subfloor.compile(source).main, lambda: subfloor.empty(LARGE, "int8")]:
        subfloor.full(LARGE, 7, "int8")
        assert not empty().any()


def test_live_results_do_not_share():
    def fill(value):
        arrays = [subfloor.full(LARGE - value, value + i, "int8") for i in range(2)]
        return [(int(x.min()), int(x.max())) for x in arrays]

    with ThreadPoolExecutor(3) as pool:
        for value, extremes in enumerate(pool.map(fill, range(12))):
            assert extremes == [(value, value), (value + 1, value + 1)]


def test_result_is_an_ordinary_array():
    quotient = subfloor.floor_divide(np.full(LARGE, -7, np.int8), 2)
    assert quotient.flags.owndata
    for size in (2 * LARGE, 3):
        quotient.resize(size, refcheck=False)
        assert (quotient[:LARGE] == -4).all()
        assert not quotient[LARGE:].any()
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_nothing_is_kept_under_a_limit():
    script = """if True:
        import resource, numpy, subfloor
        subfloor.set_num_threads(1)
        subfloor.full(1, 7, "int8")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2)
        subfloor.full(200 << 20, 7, "int8")
        numpy.empty(200 << 20, "int8")"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_in_place_needs_no_second_array():
    script = """if True:
        import resource, sys, numpy, subfloor
        subfloor.set_num_threads(1)
        divmod = subfloor.compile(sys.argv[1]).main
        a, b = numpy.full(16 << 20, 99, "i4"), numpy.full(16 << 20, 2, "i4")
        subfloor.floor_divide(a[:99], b[:99])
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + a.nbytes // 2,) * 2)
        subfloor.floor_divide(a, b, out=a)
        divmod(a, b, out=(b, a))
        assert (a.min(), a.max(), b.min(), b.max()) == (1, 1, 24, 24)"""
    source = """
        !ints = tensor<?xi32>
        func.func @main(%a: !ints, %b: !ints) -> (!ints, !ints) {
          %q, %r = subfloor.divmod %a, %b : !ints, !ints -> !ints
          return %q, %r : !ints, !ints
        }"""
    subprocess.run([sys.executable, "-c", script, source], check=True)


def test_kept_memory_gives_way_to_a_later_limit():
    script = """if True:
        import resource, subfloor
        subfloor.set_num_threads(1)
        subfloor.full(1, 7, "int8")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        subfloor.full(150 << 20, 7, "int8")
        resource.setrlimit(resource.RLIMIT_AS, (used + (170 << 20),) * 2)
        assert subfloor.full(60 << 20, 7, "int8")[-1] == 7"""
    subprocess.run([sys.executable, "-c", script], check=True)
