# Programs that tourstop starts itself lie in ../libexec/tourstop, seen from its own folder.
set(TOURSTOP_LIBEXEC libexec/tourstop)

# Adds the sources of the given folders, relative to the caller's, to a target.
function(ts_add_folders target)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# Adds each folder below the caller's that has a build file.
function(ts_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Installs a library, as tourstop::NAME, with the headers in the caller's include folder.
function(ts_install_library target name)
  add_library(tourstop::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS ${target} EXPORT tourstop)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

function(ts_install_helper_program target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${TOURSTOP_LIBEXEC})
  install(TARGETS ${target} DESTINATION ${TOURSTOP_LIBEXEC})
endfunction()
