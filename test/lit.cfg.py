# ruff: noqa: F821
import os

import lit.formats

config.name = "Subfloor"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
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
