# Preloaded by test_injection.py. A sanitizer has its own malloc, so the two cannot be combined.
if(NOT TOURSTOP_SANITIZE)
  add_library(fault-injector MODULE injector.c)
  target_link_libraries(fault-injector PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
endif()
