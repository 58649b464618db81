add_executable(test_resize test_resize.cpp)
target_link_libraries(test_resize PRIVATE pyinterp pyinterp_options)
add_test(NAME resize COMMAND test_resize)
