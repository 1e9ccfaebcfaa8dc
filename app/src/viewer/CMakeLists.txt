find_package(glfw3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(carom_imgui REQUIRED IMPORTED_TARGET GLOBAL imgui)

set(font_folders /usr/share/fonts/truetype/roboto/unhinted/RobotoTTF /usr/share/fonts/truetype/font-awesome)
find_file(CAROM_TEXT_FONT Roboto-Regular.ttf PATHS ${font_folders} REQUIRED)
find_file(CAROM_BOLD_FONT Roboto-Medium.ttf PATHS ${font_folders} REQUIRED)
find_file(CAROM_ICON_FONT fontawesome-webfont.ttf PATHS ${font_folders} REQUIRED)

carom_layer(viewer)
target_link_libraries(carom_viewer PUBLIC carom_player PRIVATE PkgConfig::carom_imgui glfw)
target_compile_definitions(carom_viewer PRIVATE
    GLFW_INCLUDE_NONE
    IMGUI_DEFINE_MATH_OPERATORS
    CAROM_SCENES="${PROJECT_SOURCE_DIR}/scenes"
    CAROM_TEXT_FONT="${CAROM_TEXT_FONT}"
    CAROM_BOLD_FONT="${CAROM_BOLD_FONT}"
    CAROM_ICON_FONT="${CAROM_ICON_FONT}")
# These many small files share their headers and do little work, so they are built together and lightly optimised.
set_target_properties(carom_viewer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(carom_viewer PRIVATE $<$<CONFIG:Release>:-O1>)
