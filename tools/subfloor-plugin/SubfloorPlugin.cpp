//===- SubfloorPlugin.cpp - Subfloor for stock mlir-opt -------------------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "subfloor/Pipelines/Pipelines.h"

#include <mutex>

/// Both entry points need the passes, and a user may ask for both.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, subfloor::registerPassesAndPipelines);
}

mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Subfloor", SUBFLOOR_VERSION,
          [](mlir::DialectRegistry *registry) {
            subfloor::registerDialects(*registry);
            registerPassesOnce();
          }};
}

mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Subfloor", SUBFLOOR_VERSION,
          registerPassesOnce};
}
