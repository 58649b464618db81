# CMake has one C++ compiler for a project, so icpx runs in custom commands.
find_program(PYINTERP_SYCL_COMPILER icpx REQUIRED)

# The last three make a conda build of icpx use the system's C++ library, as the host code does.
set(flags
  -fsycl -fsycl-device-code-split=per_kernel -O2 -fPIC
  -fp-model=precise -ffp-contract=off -Wno-overriding-option
  --gcc-toolchain=/usr --sysroot=/ --target=x86_64-linux-gnu)
# Loops that are unrolled where their length is fixed stay loops elsewhere, which is no failure.
set(compile_flags -std=c++20 -fvisibility=hidden -Wall -Wextra -Wshadow -Wno-pass-failed)
if(PYINTERP_WERROR)
  list(APPEND compile_flags -Werror)
endif()
list(TRANSFORM kernel_include_directories PREPEND -I OUTPUT_VARIABLE include_flags)

set(objects)
foreach(source "${CMAKE_CURRENT_SOURCE_DIR}/runtime.cpp" ${kernel_sources})
  file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}/.." "${source}")
  string(MAKE_C_IDENTIFIER "${name}" stem)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${stem}.o")
  add_custom_command(
    OUTPUT "${object}"
    COMMAND "${PYINTERP_SYCL_COMPILER}" ${flags} ${compile_flags} ${include_flags}
            -MMD -MF "${object}.d" -MT "${object}" -c "${source}" -o "${object}"
    DEPENDS "${source}"
    DEPFILE "${object}.d"
    COMMENT "Building SYCL object ${name}"
    VERBATIM)
  list(APPEND objects "${object}")
endforeach()

if(SKBUILD)
  # The runtime's wheels install into the environment's lib, above site-packages/pyinterp/_core.
  set(runtime_directory "$ORIGIN/../../../..")
else()
  cmake_path(GET PYINTERP_SYCL_COMPILER PARENT_PATH compiler_directory)
  set(runtime_directory "${compiler_directory}/../lib")
endif()

set(library "${PROJECT_BINARY_DIR}/libpyinterp_sycl.so")
add_custom_command(
  OUTPUT "${library}"
  COMMAND "${PYINTERP_SYCL_COMPILER}" ${flags} -shared -static-intel ${objects}
          "-Wl,-rpath,${runtime_directory}" -o "${library}"
  DEPENDS ${objects}
  COMMENT "Linking libpyinterp_sycl.so"
  VERBATIM)
add_custom_target(pyinterp_sycl ALL DEPENDS "${library}")
install(PROGRAMS "${library}" DESTINATION pyinterp/_core)
