# Lays the package out in python/ of the build tree, where it can be imported. pip builds the
# target python-package and installs the component wheel.
find_path(PYTHON_HEADERS Python.h PATH_SUFFIXES python3.11 python3.12 python3.13 python3.14
          DOC "The folder of Python.h. On the stable ABI, any from 3.11 on serves all of them")
if(NOT PYTHON_HEADERS)
  message(STATUS "The Python package is left out: it needs the headers of Python 3.11 or later")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/tourstop)
add_library(python-native MODULE)
ts_add_folders(python-native native)
target_compile_definitions(python-native PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(python-native SYSTEM PRIVATE ${PYTHON_HEADERS})
target_link_libraries(python-native PRIVATE tourstop-client tourstop-monitor)
target_link_options(python-native PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
set_target_properties(python-native PROPERTIES
  PREFIX "" OUTPUT_NAME _native.abi3 LIBRARY_OUTPUT_DIRECTORY ${package}
  C_VISIBILITY_PRESET hidden LINKER_LANGUAGE C)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tourstop/*.py tourstop/*.pyi tourstop/py.typed)
foreach(path ${modules} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

set(helpers example-hmo example-pump example-trap)
if(TARGET tourstop-calc)
  list(APPEND helpers tourstop-calc)
endif()
add_custom_target(python-package)
add_dependencies(python-package python-native tourstop ${helpers})

if(NOT TOURSTOP_WHEEL)
  return()
endif()

# The wheel brings its libraries, but for the system's C and C++ runtimes and the calculators'
# LAPACK. Unlike RUNPATH, RPATH also serves the libraries that those need in turn.
set_target_properties(python-native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(tourstop PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(${helpers} PROPERTIES INSTALL_RPATH $ORIGIN/../../lib)
set_property(TARGET python-native tourstop ${helpers} APPEND PROPERTY
  LINK_OPTIONS LINKER:--disable-new-dtags)

install(FILES ${modules} DESTINATION . COMPONENT wheel)
install(TARGETS python-native RUNTIME_DEPENDENCY_SET needed DESTINATION . COMPONENT wheel)
install(TARGETS tourstop RUNTIME_DEPENDENCY_SET needed DESTINATION bin COMPONENT wheel)
install(TARGETS tourstop-client RUNTIME_DEPENDENCY_SET needed DESTINATION lib COMPONENT wheel)
install(TARGETS ${helpers} DESTINATION ${TOURSTOP_LIBEXEC} COMPONENT wheel)
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib COMPONENT wheel
        PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc[+][+])[.]so")
