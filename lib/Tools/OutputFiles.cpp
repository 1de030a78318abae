//===- OutputFiles.cpp - Files that appear whole or not at all ------------===//

#include "subfloor/Tools/OutputFiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace subfloor;
namespace fs = llvm::sys::fs;

static Error writeAndCheck(raw_fd_ostream &os, StringRef path,
                           function_ref<void(raw_ostream &)> write) {
  write(os);
  os.flush();
  std::error_code failure = os.error();
  os.clear_error();
  return failure ? createFileError(path, failure) : Error::success();
}

/// Follows links, so that a link is written through and not replaced.
static std::string resolve(StringRef path) {
  SmallString<128> resolved;
  if (!fs::real_path(path, resolved))
    return std::string(resolved);
  StringRef parent = sys::path::parent_path(path);
  if (fs::real_path(parent.empty() ? "." : parent, resolved))
    return path.str();
  sys::path::append(resolved, sys::path::filename(path));
  return std::string(resolved);
}

OutputFiles::~OutputFiles() {
  for (Pending &output : pending)
    consumeError(output.file.discard());
}

Error OutputFiles::add(StringRef path,
                       function_ref<void(raw_ostream &)> write) {
  if (path.empty())
    return createStringError("the name of an output file is empty");
  if (path == "-") {
    write(outs());
    return Error::success();
  }
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    std::error_code failure;
    raw_fd_ostream os(path, failure);
    return failure ? createFileError(path, failure)
                   : writeAndCheck(os, path, write);
  }

  std::string destination = resolve(path);
  if (is_contained(map_range(pending, std::mem_fn(&Pending::destination)),
                   destination))
    return createFileError(path, createStringError("named as two outputs"));
  SmallString<128> model(sys::path::parent_path(destination));
  sys::path::append(model, ".subfloor-%%%%%%%%");
  Expected<fs::TempFile> file = fs::TempFile::create(model);
  if (!file)
    return createFileError(path, file.takeError());
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  pending.push_back({std::move(*file), std::move(destination)});
  return writeAndCheck(os, path, write);
}

Error OutputFiles::commit() {
  while (!pending.empty()) {
    Pending output = std::move(pending.back());
    pending.pop_back();
    if (Error error = output.file.keep(output.destination))
      return createFileError(output.destination, std::move(error));
  }
  return Error::success();
}
