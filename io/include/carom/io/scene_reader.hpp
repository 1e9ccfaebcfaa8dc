#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <vector>

#include "carom/io/mesh_file.hpp"
#include "carom/io/names.hpp"
#include "carom/io/scene.hpp"
#include "carom/io/toml.hpp"
#include "carom/math/trig.hpp"

namespace carom {

/// The words of the scene format for each alternative or value, in their order. The writer shares them.
namespace scene_words {
inline constexpr std::array<std::string_view, std::variant_size_v<Shape>> shapes{
    "group", "plane", "sphere", "box", "convex", "capsule", "triangle", "wall", "tube", "mesh"};
inline constexpr std::array<std::string_view, 3> responses{"bounce", "absorb", "sense"};
inline constexpr std::array<std::string_view, 3> spreads{"fixed", "cone", "cosine"};
}  // namespace scene_words

inline constexpr double radians_a_second_per_rpm = 2 * pi / 60;

/// Fills a `Scene` from its tables. It lies behind `parse_scene`, and is spread over the scene_*.cpp files.
class SceneReader {
public:
    /// With a `mirror`, files are read from that folder, which holds copies of them under their absolute paths.
    SceneReader(Scene& scene, Names& names, std::filesystem::path mirror = {})
        : scene_(scene), names_(names), mirror_(std::move(mirror)) {}

    /// Fills the scene and the names, which start empty.
    void read(TomlTable root);
    /// Reads one change to a run, which has the scene's settings, the names and these colliders. It adds no name.
    /// `root` has one table: an `action` as in the script, a new `collider` or `emitter`, or the `move` of a collider
    /// to a pose. A `mesh` stands in for a collider's file.
    [[nodiscard]] Action read_change(TomlTable root, std::span<const Collider> colliders,
                                     std::shared_ptr<const Mesh> mesh);

private:
    void read_world(TomlTable table);
    void read_materials(const TomlTable& table);
    void read_pair(TomlTable& table);
    void read_view(TomlTable table);

    void read_colliders(std::vector<TomlTable> tables);
    [[nodiscard]] Collider read_collider(TomlTable& table);
    [[nodiscard]] Shape read_shape(TomlTable& table);
    [[nodiscard]] std::shared_ptr<const Mesh> read_mesh_file(const TomlValue& file);
    void read_regions(ColliderId id, std::vector<TomlTable> tables);

    [[nodiscard]] ParticleSet read_particle_set(TomlTable& table);
    [[nodiscard]] Particle read_particle_values(TomlTable& table) const;
    void read_emitters(std::vector<TomlTable> tables);
    [[nodiscard]] Emitter read_emitter(TomlTable& table);
    [[nodiscard]] Source read_source(TomlTable& table);
    void read_emitting_surface(TomlTable& table, Emitter& emitter) const;
    void read_outgassing(TomlTable& table, Emitter& emitter) const;
    void read_measurement(TomlTable& table, const ColliderSubtrees& subtrees);

    void read_script(std::vector<TomlTable> tables);
    [[nodiscard]] Action read_action(TomlTable& table, const Trigger& trigger);
    [[nodiscard]] action::AddParticles read_added_particles(TomlTable& table);

    /// Checks a name, and that no collider, emitter or particle has it yet.
    [[nodiscard]] std::string read_new_name(const TomlValue& value) const;
    [[nodiscard]] std::optional<MaterialId> read_material_name(TomlTable& table) const;
    [[nodiscard]] std::filesystem::path read_path(const TomlValue& value) const;
    [[nodiscard]] Vec3d up() const { return scene_.look.z_up ? Vec3d{0, 0, 1} : Vec3d{0, 1, 0}; }

    Scene& scene_;
    Names& names_;
    std::filesystem::path mirror_;
    std::span<const Collider> colliders_;  ///< Those that the names stand for, once all have been read.
    std::shared_ptr<const Mesh> given_mesh_;
    std::map<std::filesystem::path, std::shared_ptr<const Mesh>> meshes_;
    std::map<std::shared_ptr<const Mesh>, std::vector<MeshPart>> mesh_parts_;
    std::uint32_t quantity_count_ = 0;
};

// Keys that several kinds of table share.

/// `position` and a rotation, in place of those in `transform`.
void read_pose(TomlTable& table, Transformd& transform);
/// Keyframes take what they omit from the one before, and the first from `transform`.
[[nodiscard]] Motion read_motion(TomlTable& table, Transformd transform);
[[nodiscard]] Mask read_layers(TomlTable& table);
[[nodiscard]] Paint read_paint(TomlTable& table);

/// The coefficients of a `Material`, or the optional ones of whatever replaces them.
template <typename Values>
void read_material_values(TomlTable& table, Values& values) {
    table.read("restitution", values.restitution, allow::fraction);
    table.read("friction", values.friction, allow::not_negative);
    table.read("rolling_friction", values.rolling_friction, allow::not_negative);
    if constexpr (requires { values.density; }) {
        table.read("density", values.density, allow::positive);
        table.read("diffuse", values.diffuse, allow::fraction);
    }
}

}  // namespace carom
