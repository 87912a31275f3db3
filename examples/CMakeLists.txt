# The gamma Gibbs rule is inline, so the models need its header and no library of tourstop's.
add_library(example-models STATIC)
ts_add_folders(example-models models)
target_include_directories(example-models PUBLIC ${PROJECT_SOURCE_DIR}/transport/include)
target_link_libraries(example-models PUBLIC m)

# `tourstop demo` starts these.
foreach(name hmo pump trap)
  add_executable(example-${name} sampler.c)
  target_compile_definitions(example-${name} PRIVATE MODEL=${name}_model)
  target_link_libraries(example-${name} PRIVATE example-models tourstop::client)
  set_target_properties(example-${name} PROPERTIES
    OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/../../${CMAKE_INSTALL_LIBDIR}")
  ts_install_helper_program(example-${name})
endforeach()

foreach(name embedded mixed)
  add_executable(example-${name} ${name}.c)
  set_target_properties(example-${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(example-embedded PRIVATE tourstop::core example-models)
target_link_libraries(example-mixed PRIVATE tourstop::client m)

# Built here as well as by its own project, so that it meets the same warnings and linters.
add_library(example-plugin MODULE plugin/plugin.c)
target_include_directories(example-plugin PRIVATE ../core/include ../plugins/include)
set_target_properties(example-plugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

pkg_check_modules(mpi QUIET IMPORTED_TARGET mpi-c)
if(mpi_FOUND)
  add_executable(example-mpi mpi.c)
  target_link_libraries(example-mpi PRIVATE example-models tourstop::client PkgConfig::mpi)
  set_target_properties(example-mpi PROPERTIES
    OUTPUT_NAME mpi RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
