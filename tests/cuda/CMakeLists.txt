target_link_libraries(carom_cuda_tests PRIVATE carom_run)

# Each test runs on the emulator and on a GPU. This entry has the second kind alone, so that CTest shows it as skipped.
add_test(NAME gpu COMMAND carom_cuda_tests --gtest_filter=*/gpu)
set_tests_properties(gpu PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
