target_link_libraries(carom_check_tests PRIVATE carom::testing)
