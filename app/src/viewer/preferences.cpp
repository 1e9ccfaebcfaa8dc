#include "app/src/viewer/preferences.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "carom/io/output_file.hpp"

namespace carom::app {
namespace {

constexpr std::size_t most_views = 50;

std::filesystem::path preferences_file() {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::filesystem::path(value != nullptr ? value : "");
    };
    const std::filesystem::path state = variable("XDG_STATE_HOME");
    return (state.empty() ? variable("HOME") / ".local/state" : state) / "carom/viewer";
}

std::filesystem::path whole_path(const std::filesystem::path& file) {
    return std::filesystem::absolute(file).lexically_normal();
}

std::istream& operator>>(std::istream& line, render::Camera& camera) {
    return line >> camera.target.x >> camera.target.y >> camera.target.z >> camera.distance >> camera.yaw >>
           camera.pitch >> camera.fov >> camera.orthographic >> camera.z_up;
}

std::ostream& operator<<(std::ostream& line, const render::Camera& camera) {
    for (const double number :
         {camera.target.x, camera.target.y, camera.target.z, camera.distance, camera.yaw, camera.pitch, camera.fov}) {
        line << ' ' << number;
    }
    return line << ' ' << camera.orthographic << ' ' << camera.z_up;
}

}  // namespace

Preferences Preferences::load() {
    Preferences loaded;
    std::ifstream file(preferences_file());
    for (std::string text; std::getline(file, text);) {
        std::istringstream line(text);
        std::string key;
        line >> key;
        if (Placement at; key == "window" && line >> at.x >> at.y >> at.width >> at.height >> at.maximized) {
            loaded.window = at;
        } else if (int drawer = 0; key == "panels" && line >> loaded.sidebar >> drawer) {
            loaded.drawer = Drawer(std::clamp(drawer, 0, int(Drawer::measurements)));
        } else if (float zoom = 1; key == "zoom" && line >> zoom) {
            loaded.zoom = std::clamp(zoom, least_zoom, greatest_zoom);
        } else if (View view; key == "camera" && line >> view.file >> view.given >> view.camera) {
            if (view.camera.distance > 0 && view.camera.fov > 0) loaded.views.push_back(view);
        }
    }
    return loaded;
}

void Preferences::save() const {
    std::ostringstream text;
    text << std::setprecision(17) << "window " << window.x << ' ' << window.y << ' ' << window.width << ' '
         << window.height << ' ' << window.maximized << "\npanels " << sidebar << ' ' << int(drawer) << "\nzoom "
         << zoom << '\n';
    for (const View& view : views) text << "camera " << view.file << view.given << view.camera << '\n';

    OutputFile file(preferences_file());
    file.write(text.str());
    file.commit();
}

std::optional<render::Camera> Preferences::camera_for(const std::filesystem::path& file,
                                                      const render::Camera& given) const {
    if (file.empty()) return std::nullopt;
    const auto found = std::ranges::find(views, whole_path(file), &View::file);
    if (found == views.end() || found->given != given) return std::nullopt;
    return found->camera;
}

void Preferences::remember(View view) {
    if (view.file.empty()) return;
    view.file = whole_path(view.file);
    std::erase_if(views, [&](const View& other) { return other.file == view.file; });
    views.insert(views.begin(), std::move(view));
    if (views.size() > most_views) views.pop_back();
}

}  // namespace carom::app
