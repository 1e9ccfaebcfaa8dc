add_test(NAME layering COMMAND ${CMAKE_COMMAND}
    -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layering.cmake)

add_test(NAME cuda_options COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DNVCC=${CMAKE_CUDA_COMPILER}
    -DWORK=${CMAKE_CURRENT_BINARY_DIR}/cuda_options -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda_options.cmake)

foreach(objects collision_avx2 collision_avx512 sim_avx2 sim_avx512)
    if(TARGET carom_${objects})
        add_test(NAME own_symbols_${objects} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
            "-DOBJECTS=$<TARGET_OBJECTS:carom_${objects}>" -P ${CMAKE_CURRENT_SOURCE_DIR}/wide_symbols.cmake)
    endif()
endforeach()

set(ways subdirectory)
if(TARGET carom)
    list(APPEND ways package)
    carom_add_scene_tests(${PROJECT_SOURCE_DIR}/scenes OPTIONS --threads 1)
endif()
foreach(way IN LISTS ways)
    add_test(NAME game_by_${way} COMMAND ${CMAKE_COMMAND}
        -DWAY=${way} -DSOURCE=${PROJECT_SOURCE_DIR} -DBINARY=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/build_game.cmake)
endforeach()

# Never built; it puts the game's sources before the linter.
add_library(carom_game_sources OBJECT EXCLUDE_FROM_ALL game/game.cpp game/bounce_test.cpp)
target_link_libraries(carom_game_sources PRIVATE carom::testing)
add_library(carom_example_sources OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/run_scene/run_scene.cpp)
target_link_libraries(carom_example_sources PRIVATE carom::run)
