# Gives one of carom's own targets the project's warnings.
function(carom_warnings target)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wpedantic $<$<BOOL:${CAROM_WERROR}>:-Werror>)
endfunction()

# Makes the static library carom_NAME from the .cpp files under the calling folder, but for those in a simd/ folder.
function(carom_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX /simd/[^/]*$)
    add_library(carom_${name} STATIC ${sources})
    set_target_properties(carom_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(carom_${name} PRIVATE -fno-math-errno -fno-semantic-interposition)
    target_link_libraries(carom_${name} PUBLIC carom_math)
    carom_warnings(carom_${name})
endfunction()
