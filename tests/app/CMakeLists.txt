# These tests use the command as a user does.
if(TARGET carom)
    add_dependencies(carom_app_tests carom)
    target_compile_definitions(carom_app_tests PRIVATE CAROM_PROGRAM="$<TARGET_FILE:carom>")
else()
    set_target_properties(carom_app_tests PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
