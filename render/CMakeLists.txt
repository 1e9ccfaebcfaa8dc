enable_language(C)
find_package(OpenGL REQUIRED COMPONENTS EGL)
find_package(PNG REQUIRED)
find_program(CAROM_GLAD glad REQUIRED)

set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
add_custom_command(
    OUTPUT ${glad}/src/gl.c ${glad}/include/glad/gl.h
    COMMAND ${CAROM_GLAD} --api gl:core=3.3 --extensions= --reproducible --quiet --out-path ${glad} c
    COMMENT "Generating the OpenGL loader")
add_library(carom_glad STATIC ${glad}/src/gl.c)
target_include_directories(carom_glad SYSTEM PUBLIC ${glad}/include)
set_target_properties(carom_glad PROPERTIES POSITION_INDEPENDENT_CODE ON)

# Each shader becomes a string constant in shaders.hpp.
set(header "#pragma once\n\nnamespace carom::render::shaders {\n")
file(GLOB shaders CONFIGURE_DEPENDS src/shaders/*.glsl)
foreach(shader ${shaders})
    cmake_path(GET shader STEM name)
    file(READ ${shader} text)
    string(APPEND header "inline constexpr const char* ${name} = R\"glsl(${text})glsl\";\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shaders})
file(GENERATE OUTPUT shaders.hpp CONTENT "${header}}\n")

carom_layer(render)
target_include_directories(carom_render SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(carom_render PUBLIC carom_run carom_glad PRIVATE OpenGL::EGL PNG::PNG)
set_target_properties(carom_render PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
