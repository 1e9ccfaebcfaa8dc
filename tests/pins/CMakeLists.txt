find_program(CAROM_PYTEST NAMES pytest-3 pytest REQUIRED)
add_test(NAME pin_rules COMMAND ${CAROM_PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(pin_rules PROPERTIES ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
