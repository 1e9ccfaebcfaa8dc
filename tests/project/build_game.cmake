# Builds game/ as a user would, by one WAY: with carom as a subdirectory, or as an installed package.
set(work ${BINARY}/tests/project/${WAY})
file(REMOVE_RECURSE ${work})

function(run)
    execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(configure ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/game -B ${work}/build -DCMAKE_CXX_COMPILER=${COMPILER})
if(WAY STREQUAL subdirectory)
    # Only the game's own code, as carom's is built already and the other way links it.
    run(${configure} -DCAROM_FOLDER=${SOURCE} -DCMAKE_OPTIMIZE_DEPENDENCIES=ON)
    run(${CMAKE_COMMAND} --build ${work}/build --target game_code)
else()
    run(${CMAKE_COMMAND} --install ${BINARY} --prefix ${work}/prefix)
    run(${configure} -DCMAKE_PREFIX_PATH=${work}/prefix)
    run(${CMAKE_COMMAND} --build ${work}/build)
    foreach(test game bounce_test scenes/drop)
        run(${CMAKE_CTEST_COMMAND} --test-dir ${work}/build --output-on-failure --no-tests=error -R "^${test}$")
    endforeach()
endif()
