find_package(GTest REQUIRED)
find_package(glm REQUIRED)
find_package(rapidcheck REQUIRED)

# Each folder that holds .cpp files becomes the program carom_FOLDER_tests, with one CTest entry of the folder's name.
# It links the layer of that name, or else the whole library. A folder's own CMakeLists.txt may add to that.
function(carom_test_folder name)
    set(program carom_${name}_tests)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    if(sources AND NOT name STREQUAL fuzz)
        add_executable(${program} ${sources})
        set_target_properties(${program} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
        # Optimising test bodies takes longer than running them.
        target_compile_options(${program} PRIVATE -O0)
        target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
        target_compile_definitions(${program} PRIVATE CAROM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
        target_link_libraries(${program} PRIVATE
            $<IF:$<TARGET_EXISTS:carom_${name}>,carom_${name},carom::carom>
            GTest::gmock_main GTest::gmock rapidcheck_gtest glm::glm)
        carom_target(${program})
    endif()
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/CMakeLists.txt)
        add_subdirectory(${name})
    endif()
    if(TARGET ${program})
        get_target_property(left_out ${program} EXCLUDE_FROM_ALL)
        if(NOT left_out)
            add_test(NAME ${name} COMMAND ${program} --gtest_brief=1)
            set_tests_properties(${name} PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=1)
        endif()
    endif()
endfunction()

# Debian's own pytest, whichever Python comes first on the path.
find_program(CAROM_PYTEST NAMES pytest-3 pytest REQUIRED)

# Adds a CTest entry that runs the Python tests of the calling folder. Further arguments are VARIABLE=VALUE.
function(carom_pytest name)
    add_test(NAME ${name} COMMAND ${CAROM_PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "PYTHONDONTWRITEBYTECODE=1;${ARGN}")
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
if(NOT TARGET carom_viewer)
    list(REMOVE_ITEM entries render player viewer)
endif()
foreach(entry IN LISTS entries)
    carom_test_folder(${entry})
endforeach()
