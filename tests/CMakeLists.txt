pkg_check_modules(cmocka IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest)
if(NOT cmocka_FOUND OR NOT PYTEST)
  message(STATUS "The tests are left out: they need cmocka and pytest")
  return()
endif()

add_library(test-support STATIC)
ts_add_folders(test-support support)
target_link_libraries(test-support PUBLIC tourstop-monitor PkgConfig::cmocka
                      $<TARGET_NAME_IF_EXISTS:tourstop-calculators>
                      $<TARGET_NAME_IF_EXISTS:tourstop-client>
                      $<TARGET_NAME_IF_EXISTS:example-models>)
target_compile_definitions(test-support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Python itself has no sanitizer, so its extension needs the runtime loaded first, and frees too
# little at exit for leaks to be counted.
if(TOURSTOP_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(sanitized_python LD_PRELOAD=${asan}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0
                       PYTHONMALLOC=malloc)
endif()

# Each test_NAME.c or test_NAME.py in a folder is the test FOLDER.NAME.
function(ts_add_tests folder label)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/test_*.c ${folder}/test_*.py)
  foreach(file ${files})
    get_filename_component(stem ${file} NAME_WE)
    string(REGEX REPLACE "^test_" "${folder}." name ${stem})
    if(file MATCHES "[.]c$")
      add_executable(${name} ${file})
      target_link_libraries(${name} PRIVATE test-support)
      set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
      add_test(NAME ${name} COMMAND ${name})
    else()
      add_test(NAME ${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${file})
    endif()
    set_tests_properties(${name} PROPERTIES
      LABELS ${label} TIMEOUT 1800 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
      ENVIRONMENT "TOURSTOP_BUILD=${PROJECT_BINARY_DIR};TOURSTOP_SANITIZE=${TOURSTOP_SANITIZE}")
    file(STRINGS ${file} imports_package REGEX import_tourstop)
    if(imports_package AND label STREQUAL quick)
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${sanitized_python})
    endif()
  endforeach()
endfunction()

ts_add_tests(unit quick)
ts_add_tests(cli quick)
ts_add_tests(samplers samplers)
ts_add_tests(statistical long)
ts_add_tests(faults long)
ts_add_tests(integration long)
ts_add_subdirectories()
