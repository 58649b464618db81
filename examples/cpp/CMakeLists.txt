cmake_minimum_required(VERSION 3.25...4.5)
project(enlarge LANGUAGES CXX)

find_package(pyinterp REQUIRED)
add_executable(enlarge enlarge.cpp)
target_link_libraries(enlarge PRIVATE pyinterp::pyinterp)
