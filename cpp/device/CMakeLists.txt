# Plans and submits work. It is part of every build, and needs no device runtime.
target_sources(pyinterp PRIVATE
  host/device.cpp
  host/memory_pool.cpp)
target_link_libraries(pyinterp PRIVATE ${CMAKE_DL_LIBS})

# Each backend compiles all of these.
set(kernel_sources
  )
list(TRANSFORM kernel_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(kernel_include_directories "${PROJECT_SOURCE_DIR}/cpp" "${PROJECT_SOURCE_DIR}/cpp/include")

if(PYINTERP_CUDA)
  add_subdirectory(cuda)
endif()
if(PYINTERP_SYCL)
  add_subdirectory(sycl)
endif()
