//===- Link.cpp - Makes a shared library of an object file ----------------===//

#include "subfloor/Tools/Link.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

#include <dlfcn.h>

using namespace llvm;
using namespace subfloor;
namespace fs = llvm::sys::fs;

static constexpr StringLiteral kRuntimeArchive = "libSubfloorRuntime.a";

Expected<std::string> subfloor::findRuntimeArchive() {
  // This code is in the tool itself, or in a library that the tool loaded.
  SmallVector<std::string> binaries = {fs::getMainExecutable(nullptr, nullptr)};
  Dl_info library;
  if (dladdr(kRuntimeArchive.data(), &library) &&
      sys::path::has_parent_path(library.dli_fname))
    binaries.emplace_back(library.dli_fname);

  for (StringRef binary : reverse(binaries)) {
    for (StringRef directory : {"../lib", "lib", "."}) {
      SmallString<128> path(sys::path::parent_path(binary)), resolved;
      sys::path::append(path, directory, kRuntimeArchive);
      if (!fs::real_path(path, resolved))
        return std::string(resolved);
    }
  }
  return createStringError("cannot find " + kRuntimeArchive + " in ../lib " +
                           "beside the tool; name it with --runtime");
}

static Error runCompiler(ArrayRef<StringRef> arguments) {
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(sys::Process::GetEnv("CXX").value_or(""), saver,
                             words);
  SmallVector<StringRef> command(words.begin(), words.end());
  if (command.empty())
    command.push_back("c++");
  ErrorOr<std::string> program = sys::findProgramByName(command.front());
  if (!program)
    return createStringError("cannot find the C++ compiler '" +
                             command.front() +
                             "', which links shared libraries; set CXX");
  append_range(command, arguments);
  std::string reason;
  if (sys::ExecuteAndWait(*program, command, std::nullopt, {}, 0, 0, &reason))
    return createStringError("linking with '" + command.front() + "' failed" +
                             (reason.empty() ? "" : ": ") + reason);
  return Error::success();
}

Expected<std::unique_ptr<MemoryBuffer>>
subfloor::linkSharedLibrary(StringRef object, StringRef runtimeArchive) {
  SmallString<128> directory;
  if (std::error_code failure =
          fs::createUniqueDirectory("subfloor", directory))
    return createFileError("temporary directory", failure);
  scope_exit cleanUp([&] { (void)fs::remove_directories(directory); });
  std::string input = (directory + "/program.o").str();
  std::string output = (directory + "/program.so").str();

  if (Error error = writeToOutput(input, [&](raw_ostream &os) {
        os << object;
        return Error::success();
      }))
    return error;
  // The whole archive, because callers need its functions too. The library
  // stays loaded, because the runtime's threads never end.
  if (Error error =
          runCompiler({"-shared", "-o", output, input, "-Wl,--whole-archive",
                       runtimeArchive, "-Wl,--no-whole-archive,--gc-sections",
                       "-Wl,--no-undefined,-z,nodelete", "-pthread", "-ldl"}))
    return error;
  auto library = MemoryBuffer::getFile(output);
  if (!library)
    return createFileError(output, library.getError());
  return std::move(*library);
}
