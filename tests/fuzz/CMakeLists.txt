option(TOURSTOP_FUZZ "Link the fuzz targets, which needs clang; tests/fuzz/run.py sets it" OFF)

add_library(fuzz-support STATIC support.c)
target_link_libraries(fuzz-support PUBLIC tourstop-monitor)

# Every build compiles them, so that they keep up with the code that they call.
file(GLOB files CONFIGURE_DEPENDS fuzz_*.c)
foreach(file ${files})
  get_filename_component(name ${file} NAME_WE)
  if(TOURSTOP_FUZZ)
    add_executable(${name} ${file})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${file})
  endif()
  target_link_libraries(${name} PRIVATE fuzz-support)
endforeach()
