# ruff: noqa: F821
import os
import shutil

import lit.formats

config.name = "Subfloor"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "Integration"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["SUBFLOOR_VERIFY_EACH"] = "1"
config.substitutions += [
    ("%python", config.python),
    ("%llvm_lib_dir", config.llvm_lib_dir),
    ("%build_dir", config.build_dir),
    ("%root_dir", config.source_dir),
]

if config.has_plugin:
    config.available_features.add("plugin")
# Programs built without the sanitizers cannot load or link our libraries.
if "-fsanitize" in config.cxx_flags:
    config.available_features.add("sanitizers")
    config.environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "")

mock_driver = os.path.join(config.build_dir, "test", "MockDriver")
config.substitutions += [
    ("%mock_cuda", f"env LD_LIBRARY_PATH={mock_driver}"),
    ("%run_on_mock", "subfloor-run --target=cuda --device-format=bitcode"),
]
if toolkit := shutil.which("ptxas"):
    config.available_features.add("cuda-toolkit")
    config.environment["CUDA_HOME"] = os.path.dirname(
        os.path.dirname(os.path.realpath(toolkit))
    )
if os.path.exists("/dev/nvidiactl"):
    config.available_features.add("gpu")
