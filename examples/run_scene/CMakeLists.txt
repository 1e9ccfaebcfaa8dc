cmake_minimum_required(VERSION 3.21)
project(run_scene LANGUAGES CXX)

find_package(carom REQUIRED)

add_executable(run_scene run_scene.cpp)
target_link_libraries(run_scene PRIVATE carom::run)
