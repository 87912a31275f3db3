add_executable(tourstop ../main.c)
target_link_libraries(tourstop PRIVATE tourstop-monitor)
# The one C++ source needs no C++ runtime.
set_target_properties(tourstop PROPERTIES LINKER_LANGUAGE C)
target_link_options(tourstop PRIVATE LINKER:--as-needed)
install(TARGETS tourstop)
