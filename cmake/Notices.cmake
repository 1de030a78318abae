# Puts the licence notices of the libraries inside the wheel into its metadata.
# They come from the installed packages, so they match what was linked.

set(notices ${CMAKE_CURRENT_BINARY_DIR}/licenses)
file(REMOVE_RECURSE ${notices})
file(MAKE_DIRECTORY ${notices})
install(DIRECTORY ${notices} DESTINATION ${SKBUILD_METADATA_DIR}
  COMPONENT Python)

# A wheel for one's own use needs no notices. `./dev wheel` fails without them.
function(warn_of_missing_notice path)
  message(WARNING
    "Found no licence notice for ${path}; do not distribute this wheel")
endfunction()

# Takes the notice of the Debian package that installed `path`, and the licence
# texts to which that notice refers.
function(add_debian_notice path)
  file(REAL_PATH ${path} path)
  execute_process(COMMAND dpkg-query --search ${path}
    OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  set(notice /usr/share/doc/${package}/copyright)
  if(NOT EXISTS ${notice})
    warn_of_missing_notice(${path})
    return()
  endif()
  file(READ ${notice} text)
  file(WRITE ${notices}/${package}/copyright "${text}")
  execute_process(COMMAND dpkg-query --show ${package}
    OUTPUT_FILE ${notices}/${package}/version)
  string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]"
    licences "${text}")
  file(COPY ${licences} DESTINATION ${notices}/${package} FOLLOW_SYMLINK_CHAIN)
endfunction()

# Takes the comments above the include guard, for code that a library bundles
# and that its own notice leaves out.
function(add_header_notice name header)
  file(READ ${header} text)
  string(FIND "${text}" "\n#ifndef" end)
  string(SUBSTRING "${text}" 0 ${end} text)
  file(WRITE ${notices}/${name}/LICENSE "${text}\n")
endfunction()

set(support ${LLVM_INCLUDE_DIR}/llvm/Support)
add_debian_notice(${support}/Error.h)
add_header_notice(ConvertUTF ${support}/ConvertUTF.h)
add_header_notice(xxHash ${support}/xxhash.h)

add_debian_notice(${MLIR_CONFIG})
add_debian_notice(${Eigen3_DIR}/Eigen3Config.cmake)
add_debian_notice(${nlohmann_json_DIR}/nlohmann_jsonConfig.cmake)
add_debian_notice(${SUBFLOOR_PROTOZERO_DIR}/protozero/pbf_reader.hpp)
if(TARGET zstd::libzstd_static)
  get_target_property(archive zstd::libzstd_static LOCATION)
  add_debian_notice(${archive})
endif()

file(GLOB licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
if(NOT licence)
  warn_of_missing_notice(${NB_DIR})
endif()
file(COPY ${licence} DESTINATION ${notices}/nanobind)
add_header_notice(robin-map ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h)
