# What a sampler links. The Python and R packages build the same folders in.
add_library(tourstop-client SHARED)
ts_add_folders(tourstop-client client wire regenerate)
target_link_libraries(tourstop-client PRIVATE PkgConfig::zmq PkgConfig::xxhash Threads::Threads m)
set_target_properties(tourstop-client PROPERTIES
  C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
ts_install_library(tourstop-client client)

# The monitor's end.
add_library(tourstop-transport STATIC)
ts_add_folders(tourstop-transport wire loop)
target_include_directories(tourstop-transport PUBLIC include)
target_link_libraries(tourstop-transport PUBLIC tourstop-core PkgConfig::zmq PkgConfig::uv)
