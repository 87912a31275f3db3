add_executable(tourstop ../main.c)
target_link_libraries(tourstop PRIVATE tourstop-monitor)
# The one C++ source needs no C++ runtime.
set_target_properties(tourstop PROPERTIES LINKER_LANGUAGE C)
target_link_options(tourstop PRIVATE LINKER:--as-needed)
install(TARGETS tourstop)

# The man page and the completion script come from the commands' own tables.
function(ts_describe_commands template word path)
  set(output ${PROJECT_BINARY_DIR}/share/${path})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tourstop> -DWORD=${word} -DOUTPUT=${output}
            -DTEMPLATE=${CMAKE_CURRENT_SOURCE_DIR}/${template} -DVERSION=${PROJECT_VERSION}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/describe.cmake
    DEPENDS tourstop tourstop-calc ${template} describe.cmake)
  target_sources(tourstop-manual PRIVATE ${output})
  get_filename_component(folder ${path} DIRECTORY)
  install(FILES ${output} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${folder})
endfunction()

add_custom_target(tourstop-manual ALL)
ts_describe_commands(tourstop.1.in --write-manual man/man1/tourstop.1)
ts_describe_commands(completion.bash.in --write-completion bash-completion/completions/tourstop)
