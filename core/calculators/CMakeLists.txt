pkg_check_modules(lapacke lapacke)
find_package(BLAS)
if(NOT lapacke_FOUND OR NOT BLAS_FOUND)
  message(STATUS "LAPACKE or BLAS is absent, so bound, chain and compare are not built")
  return()
endif()

add_library(tourstop-calculators STATIC)
ts_add_folders(tourstop-calculators .)
target_include_directories(tourstop-calculators SYSTEM PRIVATE ${lapacke_INCLUDE_DIRS})
target_link_libraries(tourstop-calculators PUBLIC tourstop-core ${lapacke_LINK_LIBRARIES}
                      ${BLAS_LIBRARIES})
ts_install_library(tourstop-calculators calculators)
