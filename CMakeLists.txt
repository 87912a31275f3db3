cmake_minimum_required(VERSION 3.20)
project(tourstop VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Watches running MCMC samplers and stops them when the answer is good enough")

option(TOURSTOP_TESTS "Build the tests, which need cmocka and pytest" ON)
option(TOURSTOP_WERROR "Treat compiler warnings as errors" OFF)
set(TOURSTOP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installation, so programs find each other in the same way.
include(GNUInstallDirs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# No fused multiply-add: every build and every vector width must give the same digits.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
                    -Wno-missing-field-initializers $<$<BOOL:${TOURSTOP_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE TOURSTOP_VERSION="${PROJECT_VERSION}")
if(TOURSTOP_SANITIZE)
  add_compile_options(-fsanitize=${TOURSTOP_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${TOURSTOP_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

include(cmake/helpers.cmake)
add_subdirectory(core)
add_subdirectory(transport)
add_subdirectory(plugins)
add_subdirectory(monitor)
add_subdirectory(examples)
add_subdirectory(transport/python)
add_subdirectory(packaging)
if(TOURSTOP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
