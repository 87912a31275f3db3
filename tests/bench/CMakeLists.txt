# Each NAME.c is the program bench.NAME. None is a test.
file(GLOB benchmarks CONFIGURE_DEPENDS *.c)
foreach(file ${benchmarks})
  get_filename_component(stem ${file} NAME_WE)
  add_executable(bench.${stem} ${file})
  target_link_libraries(bench.${stem} PRIVATE test-support)
  set_target_properties(bench.${stem} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
