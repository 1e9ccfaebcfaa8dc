#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "carom/io/action.hpp"
#include "carom/io/expectation.hpp"
#include "carom/io/input_error.hpp"
#include "carom/io/look.hpp"
#include "carom/io/measurement.hpp"
#include "carom/io/particle_table.hpp"
#include "carom/parallel/workers.hpp"

namespace carom {

/// One `[[particles]]` table.
struct ParticleSet {
    action::AddParticles add{};
    /// If this is given, the file's rows are the particles, and the single particle in `add` supplies the values that
    /// they omit. The file is read only as the world is built, so that its rows are never all in memory twice.
    std::filesystem::path file{};
    Place place{};
    MaterialsByType types{};  ///< For the rows of `file`.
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
    std::vector<std::string> named_sets{};  ///< The names of particle tables, those of the script included.
    std::vector<ScriptEntry> script{};
    std::vector<Expectation> expectations{};
    Look look{};
    std::vector<Measurement> measurements{};
    std::optional<double> sample_interval{};  ///< Seconds between their samples.

    std::vector<MeshFile> mesh_files{};
    /// Other files that were read: the buffers of glTF files, the files of clumps, and the particle files of the
    /// script.
    std::vector<std::filesystem::path> other_files{};
    Place world_place{};
    std::vector<Place> collider_places{}, emitter_places{};  ///< By id. May be left empty.
    std::vector<std::string> warnings{};                     ///< About keys with no effect, and the script's files.
};

/// Reads a scene and its meshes. Each override is PATH=VALUE, as in `world.dt=0.001` or `colliders.drum.spin.rpm=30`.
[[nodiscard]] Scene read_scene(const std::filesystem::path& file, std::span<const std::string> overrides = {});
/// The same from text in memory. `file` is named in errors, and paths are relative to it. With a `mirror`, the
/// scene's other files are read from that folder, which holds copies of them under their absolute paths.
[[nodiscard]] Scene parse_scene(std::string text, const std::filesystem::path& file = "scene.toml",
                                std::span<const std::string> overrides = {}, const std::filesystem::path& mirror = {});
/// Writes TOML that reads back as the same scene, to rounding. Comments are not kept. Long lists of particles, and
/// meshes that came from no file, are written beside it, under names that hold a hash of their contents.
void write_scene(const Scene& scene, const std::filesystem::path& file);

/// The JSON Schema of the scene format, for editors.
[[nodiscard]] std::string scene_schema();

/// Hands over a set as actions of bounded size, each with the lines of its rows if it has a file. Returns the warnings
/// about that file.
std::vector<std::string> for_each_batch(
    const ParticleSet& set, const WorldSettings& settings, const Workers& workers,
    const std::function<void(const action::AddParticles&, std::span<const std::uint64_t>)>& take);

/// The scene file, its meshes and its particle files.
[[nodiscard]] std::vector<std::filesystem::path> input_files(const Scene& scene);

/// A number of steps that no run reaches, and that can still be added to without overflow.
inline constexpr std::uint64_t endless = std::uint64_t{1} << 62;

/// The whole steps that cover `time`: rounded up, forgiving a rounding error.
[[nodiscard]] std::uint64_t steps_in(double time, double dt);

/// Calls `work` and returns its result. If it throws an `Error` that names no file, that error is given `place`.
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
