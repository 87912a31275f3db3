add_executable(load load.c)
target_link_libraries(load PRIVATE tourstop-client tourstop-cli)

add_executable(bare bare.c)
target_link_libraries(bare PRIVATE tourstop-transport)

set_target_properties(load bare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
