# find_package(tourstop) gives tourstop::client, tourstop::core and, where LAPACKE is installed,
# tourstop::calculators.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tourstop-targets.cmake)
