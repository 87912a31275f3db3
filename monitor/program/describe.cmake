# Writes OUTPUT from TEMPLATE, with what each of PROGRAM's commands prints when it is given WORD.
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*Commands:(.*)Examples:.*" "\\1" listing "${help}")
string(REGEX MATCHALL "\n  [a-z]+" names "${listing}")
list(TRANSFORM names STRIP)
list(JOIN names " " COMMANDS)
foreach(name ${names})
  execute_process(COMMAND ${PROGRAM} ${name} ${WORD} OUTPUT_VARIABLE section
                  COMMAND_ERROR_IS_FATAL ANY)
  string(APPEND SECTIONS "${section}")
endforeach()
configure_file(${TEMPLATE} ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
