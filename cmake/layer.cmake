# Gives one of carom's own targets the project's warnings, and the internal headers by their paths from the top folder.
function(carom_target target)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wpedantic $<$<BOOL:${CAROM_WERROR}>:-Werror>)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

# Makes the static library carom_NAME from the .cpp files under the calling folder, but for those in a simd/ folder.
# The headers in its include/ folder are public.
function(carom_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX /simd/[^/]*$)
    add_library(carom_${name} STATIC ${sources})
    set_target_properties(carom_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(carom_${name} PRIVATE -fno-math-errno -fno-semantic-interposition)
    if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
        target_include_directories(carom_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    endif()
    target_link_libraries(carom_${name} PUBLIC carom_math)
    carom_target(carom_${name})
endfunction()

# Lets the object library OBJECTS, which becomes part of the layer NAME, include what that layer does.
function(carom_part_of name objects)
    set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${objects} PRIVATE $<TARGET_PROPERTY:carom_${name},INCLUDE_DIRECTORIES>)
    target_link_libraries(${objects} PRIVATE carom_math)
    target_sources(carom_${name} PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()
