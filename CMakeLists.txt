cmake_minimum_required(VERSION 3.25...4.5)
project(pyinterp LANGUAGES CXX)

option(PYINTERP_WERROR "Treat compiler warnings as errors" OFF)
option(PYINTERP_CUDA "Build the CUDA backend, with nvcc" OFF)
option(PYINTERP_SYCL "Build the SYCL backend, with icpx" OFF)
option(PYINTERP_TESTS "Build the C++ tests and harness in a build for Python too" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A compiler cache does not store objects that were made with a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

add_library(pyinterp_options INTERFACE)
# Without contraction, rounding is what the source says, which DoubleDouble and "same bits" rely on.
# The other two flags let loops vectorise and change no value.
target_compile_options(pyinterp_options INTERFACE
  -ffp-contract=off -fno-math-errno -fno-trapping-math
  -Wall -Wextra -Wshadow $<$<BOOL:${PYINTERP_WERROR}>:-Werror>)

add_subdirectory(cpp)

if(SKBUILD)
  add_subdirectory(pyinterp/_core)
endif()
if(PYINTERP_TESTS OR NOT SKBUILD)
  enable_testing()
  add_subdirectory(cpp/tests)
  add_subdirectory(bench/cpp)
endif()
