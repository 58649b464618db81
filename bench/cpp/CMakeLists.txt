add_executable(bench_kernels main.cpp convolutions.cpp points.cpp resizes.cpp)
target_include_directories(bench_kernels PRIVATE ../../cpp ../../cpp/tests)
target_link_libraries(bench_kernels PRIVATE pyinterp pyinterp_options)
