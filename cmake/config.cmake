# What find_package(carom) runs. carom::carom needs only fmt, TBB and, if built with it, CUDA. The others are asked
# for quietly, so that their absence matters only to those who link carom::io, carom::run, carom::check or
# carom::testing.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(TBB)
set(carom_CUDA @CAROM_CUDA@)
if(carom_CUDA)
    find_dependency(CUDAToolkit)
endif()

find_package(TinyGLTF QUIET)
find_package(GTest CONFIG QUIET)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(carom_io_packages QUIET IMPORTED_TARGET tomlplusplus libzstd libxxhash pugixml zlib)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/scene_tests.cmake)
