//===- Module.cpp - The extension module ----------------------------------===//

#include "Array.h"
#include "Bindings.h"
#include "Compile.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace subfloor::python;
using namespace nb::literals;

// Only the wheel has tools in here, each with its `main` renamed.
#define SUBFLOOR_TOOL(NAME, MAIN) int MAIN(int, char **);
#include "Tools.def"

/// Ends the process as the tool would.
static void runTool(const std::string &name,
                    const std::vector<nb::bytes> &arguments) {
  subfloorSetInterruptCheck(nullptr);
  std::vector<char *> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i)
    argv[i] = const_cast<char *>(arguments[i].c_str());
#define SUBFLOOR_TOOL(NAME, MAIN)                                              \
  if (name == (NAME))                                                          \
    std::exit(MAIN(static_cast<int>(arguments.size()), argv.data()));
#include "Tools.def"
  nb::raise("this build does not carry %s", name.c_str());
}

NB_MODULE(_subfloor, module) {
  // Arrays and executables that outlive the interpreter are no fault.
  nb::set_leak_warnings(false);
  initializeNumPy();
  subfloorSetInterruptCheck(checkSignals);
  bindAccelerate(module);
  bindArrays(module);
  bindCompile(module);
  bindDivide(module);
  bindFill(module);
  bindFunction(module);
  bindJit(module);
  bindPatch(module);
  bindText(module);
  bindTorch(module);
  bindUFunc(module);
  module.def("set_num_threads", setNumThreads, "count"_a);
  module.def("get_num_threads", getNumThreads);
  module.def(
      "synchronize",
      [](const Queue &queue) { run(&queue, subfloorSynchronize); }, "queue"_a);
  module.def(
      "convert",
      [](nb::handle function, const nb::args &arguments) {
        subfloor::DefaultFloatEnvironment environment;
        return function(*arguments);
      },
      "function"_a, "arguments"_a,
      "Calls a function that converts numbers, with default arithmetic (R5).");
  module.def("run_tool", runTool, "name"_a, "arguments"_a);
  module.attr("__version__") = SUBFLOOR_VERSION;
}
