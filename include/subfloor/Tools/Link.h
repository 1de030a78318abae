//===- Link.h - Makes a shared library of an object file --------*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_LINK_H
#define SUBFLOOR_TOOLS_LINK_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace subfloor {

/// The runtime's archive that was built or installed along with this code.
llvm::Expected<std::string> findRuntimeArchive();

/// Links with the C++ compiler that `CXX` names, else with `c++`.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkSharedLibrary(llvm::StringRef object, llvm::StringRef runtimeArchive);

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_LINK_H
