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

# Adds the sources in the simd/ folders under the calling one to the layer NAME, once for each instruction set.
function(carom_simd name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources INCLUDE REGEX /simd/[^/]*$)
    foreach(simd IN LISTS CAROM_SIMD_TARGETS)
        set(objects carom_${name}_${simd})
        add_library(${objects} OBJECT ${sources})
        set_target_properties(${objects} PROPERTIES UNITY_BUILD OFF)
        # Always optimised: a helper that is not inlined could be shared with a caller on an older processor.
        target_compile_options(${objects} PRIVATE -O3 -fno-math-errno ${CAROM_SIMD_FLAGS_${simd}})
        target_link_libraries(${objects} PRIVATE xsimd)
        carom_target(${objects})
        carom_part_of(${name} ${objects})
    endforeach()
endfunction()
