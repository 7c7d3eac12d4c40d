# Builds k-means against an installed cltensor:  cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(kmeans C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(cltensor REQUIRED IMPORTED_TARGET cltensor>=0.1)

add_executable(kmeans ../kmeans.c)
target_link_libraries(kmeans PRIVATE PkgConfig::cltensor)
