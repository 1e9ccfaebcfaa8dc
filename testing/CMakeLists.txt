carom_layer(testing)
target_link_libraries(carom_testing PUBLIC carom_check GTest::gmock GTest::gtest)
# Matchers spend their time in the compiler, not in the tests.
target_compile_options(carom_testing PRIVATE -O0)
