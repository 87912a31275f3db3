# Options and text, which the calculators' executable shares.
add_library(tourstop-cli STATIC)
ts_add_folders(tourstop-cli cli)
target_link_libraries(tourstop-cli PUBLIC tourstop-core PkgConfig::jansson)

# From a source of draws to a snapshot, with no event loop. The Python package links it too.
add_library(tourstop-analysis STATIC)
ts_add_folders(tourstop-analysis analysis files journal)
target_link_libraries(tourstop-analysis PUBLIC tourstop-cli tourstop-plugins PkgConfig::uv)

add_library(tourstop-monitor STATIC version.c)
ts_add_folders(tourstop-monitor commands daemon run samplers)
target_link_libraries(tourstop-monitor PUBLIC tourstop-analysis
                      $<TARGET_NAME_IF_EXISTS:tourstop-transport>)

ts_add_subdirectories()
