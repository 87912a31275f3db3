# Only its header is needed here: web.c loads the library when a page is to be served.
pkg_check_modules(microhttpd REQUIRED libmicrohttpd>=0.9.71)
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js share/nodejs/chart.js/dist
          DOC "chart.min.js of Chart.js 3, from the package libjs-chart.js" REQUIRED)
file(STRINGS ${CHART_JS} chart_banner LIMIT_COUNT 1 REGEX "Chart[.]js v[0-9]")
if(NOT chart_banner MATCHES "Chart[.]js v[34]")
  message(FATAL_ERROR "${CHART_JS} is not Chart.js 3 or 4; name another with -DCHART_JS=FILE")
endif()

file(GLOB page_files CONFIGURE_DEPENDS page/*)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page.c)
add_custom_command(
  OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DCHART_JS=${CHART_JS}
          -DOUTPUT=${page_source} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
  DEPENDS ${page_files} ${CHART_JS} embed_page.cmake
  COMMENT "Embedding the web page")
add_library(tourstop-page STATIC ${page_source})

ts_add_folders(tourstop-monitor .)
target_link_libraries(tourstop-monitor PUBLIC tourstop-page ${CMAKE_DL_LIBS})
set_source_files_properties(web.c TARGET_DIRECTORY tourstop-monitor PROPERTIES
  INCLUDE_DIRECTORIES "${microhttpd_INCLUDE_DIRS}")
