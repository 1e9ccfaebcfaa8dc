#include "carom/io/scene.hpp"

#include <cmath>

#include "carom/io/input_file.hpp"
#include "carom/io/mesh_file.hpp"
#include "carom/parallel/float_mode.hpp"
#include "io/src/misplaced_key.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {

Scene read_scene(const std::filesystem::path& file, std::span<const std::string> overrides) {
    // This is enough for the greatest number of colliders. A larger file is surely not a scene.
    constexpr std::size_t largest = std::size_t{512} << 20, piece = std::size_t{1} << 20;
    if (is_mesh_file(file))
        throw InputError({file.string()},
                         "this is a mesh, not a scene; name it as the `file` of a [[colliders]] table");
    InputFile input(file);
    input.begin_text();
    std::string text;
    while (!input.peek(1).empty()) {
        text += input.take(piece);
        if (text.size() > largest)
            input.fail("a scene file may hold at most 512 MiB; give many particles in a CSV `file`");
    }
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) input.fail("the scene file is empty");
    return parse_scene(std::move(text), file, overrides);
}

Scene parse_scene(std::string text, const std::filesystem::path& file, std::span<const std::string> overrides,
                  const std::filesystem::path& mirror) {
    const DefaultFloatMode float_mode;
    Scene scene{.file = file, .text = std::move(text), .overrides = {overrides.begin(), overrides.end()}};
    Names names;
    try {
        SceneReader(scene, names, mirror).read(parse_toml(scene.text, file.string(), overrides));
    } catch (const UnknownKey& error) {
        rethrow_with_advice(error);
    }
    return scene;
}

std::vector<std::string> for_each_batch(
    const ParticleSet& set, const WorldSettings& settings, const Workers& workers,
    const std::function<void(const action::AddParticles&, std::span<const std::uint64_t>)>& take) {
    if (set.file.empty()) {
        take(set.add, {});
        return {};
    }

    action::AddParticles batch = set.add;
    auto& list = std::get<std::vector<Particle>>(batch.particles);
    const ParticleDefaults defaults{list.at(0), batch.sizes.has_value(), settings.materials, set.types,
                                    settings.clumps};
    return read_particles(set.file, defaults, workers, [&](const ParticleRows& rows) {
        list.assign(rows.particles.begin(), rows.particles.end());
        if (rows.has_radius) batch.sizes.reset();
        if (rows.has_velocity) batch.speed = 0;
        take(batch, rows.lines);
    });
}

std::vector<std::filesystem::path> input_files(const Scene& scene) {
    std::vector<std::filesystem::path> files{scene.file};
    for (const MeshFile& mesh : scene.mesh_files) files.push_back(mesh.path);
    for (const ParticleSet& set : scene.particles) {
        if (!set.file.empty()) files.push_back(set.file);
    }
    files.insert(files.end(), scene.other_files.begin(), scene.other_files.end());
    return files;
}

std::uint64_t steps_in(double time, double dt) {
    const DefaultFloatMode float_mode;
    const double steps = time / dt;
    if (!(steps > 0)) return 0;
    if (steps >= 0x1p62) return endless;
    // A step written as 0.00416666666 should still fit 240 times in a second.
    const double forgiven = min(steps * 1e-8, 0.01);
    return std::uint64_t(std::ceil(steps - forgiven));
}

}  // namespace carom
