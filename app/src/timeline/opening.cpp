#include "app/src/timeline/opening.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/io/mesh_file.hpp"
#include "carom/io/names.hpp"

namespace carom::app {
namespace {

Scene empty_floor() {
    return {.title = "Empty floor",
            .colliders = {{.name = "floor", .shape = shape::Plane{}}},
            .look = {.camera = SceneCamera{.position = {2, 1.8, 3.5}, .target = {0, 0.4, 0}}}};
}

Scene scene_for_mesh(const std::filesystem::path& file) {
    const auto mesh = std::make_shared<const Mesh>(read_mesh(file));
    const Bounds box = bounds_of(*mesh);
    const double size = max_norm(box.size());
    const Vec3d top{box.centre().x, box.high.y + 0.3 * size, box.centre().z};

    Scene scene{.file = file, .mesh_files = {{mesh, file}}};
    // A mesh may be in any unit. With gravity scaled to it, the balls take the same time to fall.
    scene.settings.gravity *= size / 2;
    scene.colliders = {{.name = "floor", .shape = shape::Plane{}, .transform = {.position = {0, box.low.y, 0}}}};
    scene.colliders.push_back({.name = free_name(scene, file.stem().string()), .shape = shape::Surface{mesh}});
    scene.emitters = {{.name = free_name(scene, "shower"),
                       .source = source::Disc{0.2 * size},
                       .transform = {.position = top},
                       .rate = 400,
                       .sizes = RadiusRange{0.008 * size, 0.012 * size},
                       .lifetime = 3}};
    return scene;
}

}  // namespace

Session open_session(const std::filesystem::path& file, std::span<const std::string> overrides) {
    const bool is_scene = !file.empty() && !is_mesh_file(file) && !is_recording(file);
    if (is_scene) return Session::of(read_scene(file, overrides));
    if (!overrides.empty()) throw Error("--set changes a scene, and no scene was given");
    if (file.empty()) return Session::of(empty_floor());
    return is_mesh_file(file) ? Session::of(scene_for_mesh(file)) : Session::of(Recording(file));
}

double checked_time(const Timeline& timeline, std::optional<double> time, std::string_view option) {
    if (!time) return timeline.start();
    const double slack = 1e-6 * timeline.dt();
    const double last = timeline.session().recording ? timeline.end() : 1e9 * timeline.dt();
    if (*time >= timeline.start() - slack && *time <= last + slack) return clamp(*time, timeline.start(), last);
    throw Error(fmt::format("{} must be from {:g} to {:g} s, not {:g}", option, timeline.start(), last, *time));
}

std::string free_name(const Scene& scene, std::string wanted) {
    if (fault_in_name(wanted)) wanted = "mesh";
    const Names names = names_of(scene);
    const auto taken = [&](const std::string& name) {
        return names.colliders.find(name) || names.emitters.find(name) || names.named_sets.find(name);
    };
    std::string name = wanted;
    for (int number = 2; taken(name); ++number) name = fmt::format("{}_{}", wanted, number);
    return name;
}

}  // namespace carom::app
