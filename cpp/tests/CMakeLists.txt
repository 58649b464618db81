foreach(name convolution labels points prefilter primitives resize)
  add_executable(test_${name} test_${name}.cpp)
  target_link_libraries(test_${name} PRIVATE pyinterp pyinterp_options)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

get_target_property(sets pyinterp INSTRUCTION_SETS)
foreach(name ${sets})
  add_library(primitives_${name} OBJECT primitives.cpp)
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET primitives_${name} PROPERTY ${property}
      $<TARGET_PROPERTY:pyinterp_${name},${property}>)
  endforeach()
  target_link_libraries(test_primitives PRIVATE primitives_${name})
endforeach()

if(PYINTERP_CUDA OR PYINTERP_SYCL)
  add_subdirectory(device)
endif()
