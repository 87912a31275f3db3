# A project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(example-plugin C)

find_path(TOURSTOP_INCLUDE_DIR tourstop/plugin.h REQUIRED)
add_library(example-plugin MODULE plugin.c)
target_include_directories(example-plugin PRIVATE ${TOURSTOP_INCLUDE_DIR})
set_target_properties(example-plugin PROPERTIES PREFIX "")
