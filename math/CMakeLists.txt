add_library(carom_math INTERFACE)
target_include_directories(carom_math INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(carom_math INTERFACE cxx_std_20)
# A fused multiply-add rounds once where a plain one rounds twice, so results would differ between processors.
target_compile_options(carom_math INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
