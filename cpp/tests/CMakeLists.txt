foreach(name convolution labels points prefilter resize)
  add_executable(test_${name} test_${name}.cpp)
  target_link_libraries(test_${name} PRIVATE pyinterp pyinterp_options)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

if(PYINTERP_CUDA OR PYINTERP_SYCL)
  add_subdirectory(device)
endif()
