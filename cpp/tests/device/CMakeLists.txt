foreach(name resize)
  add_executable(test_device_${name} test_${name}.cpp)
  target_link_libraries(test_device_${name} PRIVATE pyinterp pyinterp_options)
  if(PYINTERP_SYCL)
    add_dependencies(test_device_${name} pyinterp_sycl)
    add_test(NAME sycl_${name}
      COMMAND test_device_${name} "${PROJECT_BINARY_DIR}/libpyinterp_sycl.so")
  endif()
  if(PYINTERP_CUDA)
    # CUDA is often built where there is no GPU. SYCL can always run on the CPU, so it must.
    add_test(NAME cuda_${name} COMMAND test_device_${name} $<TARGET_FILE:pyinterp_cuda>)
    set_tests_properties(cuda_${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
