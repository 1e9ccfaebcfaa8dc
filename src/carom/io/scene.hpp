#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "carom/io/action.hpp"
#include "carom/io/expectation.hpp"
#include "carom/io/input_error.hpp"
#include "carom/io/look.hpp"

namespace carom {

/// One `[[particles]]` table. A file is read only as the world is built, so its rows are never all in memory twice.
struct ParticleSet {
    struct One {
        bool operator==(const One&) const = default;
    };
    struct File {
        std::filesystem::path path;

        bool operator==(const File&) const = default;
    };

    std::variant<One, File, Fill> source{};
    /// For `One` and `File`: the particle, or what the rows omit. A `Fill` has these three of its own.
    Particle particle{};
    Sizes sizes{};
    double speed = 0;  ///< Added to the velocity, in a random direction.

    std::optional<std::uint32_t> group{};  ///< An index into `Scene::groups`.
    Place place{};

    bool operator==(const ParticleSet&) const = default;
};

/// The file that a mesh came from.
struct MeshFile {
    std::shared_ptr<const Mesh> mesh;
    std::filesystem::path path;
};

/// A scene as plain data. Colliders, emitters and materials have their indices here as their ids in the world.
struct Scene {
    std::filesystem::path file{};
    std::string text{};                    ///< As read from `file`.
    std::vector<std::string> overrides{};  ///< Applied to `text`.
    std::string title{}, description{};

    WorldSettings settings{};
    double duration = 10;  ///< May be infinite.
    std::vector<Collider> colliders{};
    std::vector<Emitter> emitters{};
    std::vector<ParticleSet> particles{};
    std::vector<std::string> groups{};  ///< The names of particle tables, those of the script included.
    std::vector<Cue> script{};
    std::vector<Expectation> expectations{};
    Look look{};

    std::vector<MeshFile> mesh_files{};
    Place world_place{};
    std::vector<Place> collider_places{}, emitter_places{};  ///< By id. May be left empty.
};

/// Reads a scene and its meshes. Each override is PATH=VALUE, as in `world.dt=0.001` or `colliders.drum.spin.rpm=30`.
[[nodiscard]] Scene read_scene(const std::filesystem::path& file, std::span<const std::string> overrides = {});
/// The same from text in memory. `file` is named in errors, and paths are relative to it.
[[nodiscard]] Scene parse_scene(std::string text, const std::filesystem::path& file = "scene.toml",
                                std::span<const std::string> overrides = {});
/// Writes TOML that reads back as the same scene, to rounding. A mesh that came from no file is written beside it.
void write_scene(const Scene& scene, const std::filesystem::path& file);

/// The scene file, its meshes and its particle files.
[[nodiscard]] std::vector<std::filesystem::path> input_files(const Scene& scene);

/// The whole steps that cover `time`: rounded up, forgiving a rounding error.
[[nodiscard]] std::uint64_t steps_in(double time, double dt);

/// Returns what `work` does. An `Error` from it that names no place of its own is blamed on `place`.
template <typename Work>
decltype(auto) blame(const Place& place, const Work& work) {
    try {
        return work();
    } catch (const InputError&) {
        throw;
    } catch (const Error& error) {
        throw InputError(place, error.what());
    }
}

}  // namespace carom
