# Debian's own pytest, whichever Python comes first on the path.
find_program(CAROM_PYTEST NAMES pytest-3 pytest REQUIRED)
add_test(NAME window COMMAND ${CAROM_PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(window PROPERTIES
    ENVIRONMENT "CAROM=$<TARGET_FILE:carom>;PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts;PYTHONDONTWRITEBYTECODE=1")
