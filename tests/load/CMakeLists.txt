add_executable(load load.c)
target_link_libraries(load PRIVATE tourstop-client tourstop-cli)
set_target_properties(load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
