# Fails if an object built for a wide instruction set shares a function with other objects. The linker could then hand
# its copy to a caller on a processor that cannot run it.
execute_process(COMMAND ${NM} --defined-only --extern-only --demangle ${OBJECTS} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]*" functions "${table}")
if(NOT functions)
    message(FATAL_ERROR "No functions were found")
endif()
list(FILTER functions EXCLUDE REGEX "<\\(carom::Simd\\)[12]>|__clang_call_terminate")
if(functions)
    list(JOIN functions "\n" lines)
    message(FATAL_ERROR "These are not inlined, and not named for their instruction set:\n${lines}")
endif()
