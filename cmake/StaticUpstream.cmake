# Makes MLIR's static archives usable where, as in Debian, their CMake targets
# depend on the shared libLLVM: that would put two copies of LLVM in a process.

# What libLLVM gave them. A link takes only the objects that it uses.
llvm_map_components_to_libnames(static_llvm
  Analysis AsmParser BitReader BitWriter Core FrontendOpenMP IRReader Linker
  MCParser Passes SupportLSP Target TransformUtils ${LLVM_TARGETS_TO_BUILD})
add_library(SubfloorStaticLLVM INTERFACE IMPORTED)
target_link_libraries(SubfloorStaticLLVM INTERFACE ${static_llvm})

foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(dependencies ${library} INTERFACE_LINK_LIBRARIES)
  if(dependencies)
    list(TRANSFORM dependencies
      REPLACE "^(LLVM|.<LINK_ONLY:LLVM>)$" SubfloorStaticLLVM)
    set_property(TARGET ${library}
      PROPERTY INTERFACE_LINK_LIBRARIES "${dependencies}")
  endif()
endforeach()

# Not every machine has libzstd.
if(TARGET zstd::libzstd_static)
  get_target_property(dependencies LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM dependencies REPLACE libzstd_shared libzstd_static)
  set_property(TARGET LLVMSupport
    PROPERTY INTERFACE_LINK_LIBRARIES "${dependencies}")
endif()
