find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TinyGLTF REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(PkgConfig REQUIRED)
# Only toml++'s pkg-config file selects its compiled form, and xxHash has no CMake package.
pkg_check_modules(carom_io_packages REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus libzstd libxxhash pugixml zlib)

carom_layer(io)
target_link_libraries(carom_io
    PUBLIC carom_sim fmt::fmt
    PRIVATE PkgConfig::carom_io_packages $<BUILD_INTERFACE:FastFloat::fast_float> TinyGLTF::TinyGLTF
        $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:utf8::cpp>)
