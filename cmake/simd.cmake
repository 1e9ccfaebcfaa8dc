find_package(xsimd REQUIRED)

set(CAROM_SIMD_TARGETS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND CAROM_SIMD_TARGETS avx2 avx512)
endif()
set(CAROM_SIMD_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
set(CAROM_SIMD_FLAGS_avx512 ${CAROM_SIMD_FLAGS_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC 12 warns about its own intrinsics. The other sets still check the same source.
    list(APPEND CAROM_SIMD_FLAGS_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

# Adds the sources in the calling folder's FOLDER to the layer NAME, once for each instruction set.
function(carom_simd name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    foreach(simd IN LISTS CAROM_SIMD_TARGETS)
        set(objects carom_${name}_${simd})
        add_library(${objects} OBJECT ${sources})
        set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
        # Always optimised: a helper that is not inlined could be shared with a caller on an older processor.
        target_compile_options(${objects} PRIVATE -O3 -fno-math-errno ${CAROM_SIMD_FLAGS_${simd}})
        target_link_libraries(${objects} PRIVATE carom_math xsimd)
        carom_warnings(${objects})
        target_sources(carom_${name} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endforeach()
endfunction()
