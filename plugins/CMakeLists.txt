find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

add_library(tourstop-plugins STATIC)
ts_add_folders(tourstop-plugins . readers regenerators)
target_include_directories(tourstop-plugins PUBLIC include)
target_include_directories(tourstop-plugins SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_compile_options(tourstop-plugins PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>
                       $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=function>)
target_link_libraries(tourstop-plugins PUBLIC tourstop-core PkgConfig::jansson PkgConfig::xxhash
                      ${CMAKE_DL_LIBS})
install(DIRECTORY include/ TYPE INCLUDE)

# The one C++ file uses no C++ runtime, so programs link as C and start faster.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "" PARENT_SCOPE)
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES 0 PARENT_SCOPE)
