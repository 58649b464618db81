add_executable(bench_kernels main.cpp convolutions.cpp points.cpp resizes.cpp)
target_include_directories(bench_kernels PRIVATE ../../cpp ../../cpp/tests)
target_link_libraries(bench_kernels PRIVATE pyinterp pyinterp_options)

add_library(convolution_rates MODULE convolution_rates.cpp)
target_include_directories(convolution_rates PRIVATE ../../cpp ../../cpp/tests)
target_link_libraries(convolution_rates PRIVATE pyinterp pyinterp_options)
