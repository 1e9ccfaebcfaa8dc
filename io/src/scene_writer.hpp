#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "carom/io/scene.hpp"
#include "io/src/toml_writer.hpp"

namespace carom {

/// Turns a `Scene` into TOML. It lies behind `write_scene`, and mirrors `SceneReader`.
class SceneWriter {
public:
    SceneWriter(const Scene& scene, std::filesystem::path file);

    /// Also writes the files that the text refers to and that do not exist yet.
    [[nodiscard]] std::string text();

private:
    void choose_names();

    [[nodiscard]] std::string settings_tables() const;
    [[nodiscard]] TomlKeys view_keys() const;
    [[nodiscard]] TomlKeys collider_keys(ColliderId id);
    void add_shape(TomlKeys& keys, const Shape& shape);
    [[nodiscard]] TomlKeys emitter_keys(EmitterId id);
    void add_particle_values(TomlKeys& keys, const Particle& particle) const;
    void add_particle_set(TomlKeys& keys, const ParticleSet& set);

    [[nodiscard]] TomlKeys script_keys(const ScriptEntry& entry);
    void add_trigger(TomlKeys& keys, const Trigger& trigger) const;
    void add_action(TomlKeys& keys, const Action& action);
    void add_selection(TomlKeys& keys, const Selection& selection) const;
    void add_participant(TomlKeys& keys, std::string_view key, const Participant& participant) const;
    [[nodiscard]] std::string measurement_tables() const;
    [[nodiscard]] std::string expectation_tables() const;

    [[nodiscard]] std::string path_to(const std::filesystem::path& path) const;
    [[nodiscard]] std::string path_to(const std::shared_ptr<const Mesh>& mesh);
    /// Returns the new file's name.
    [[nodiscard]] std::string write_beside(std::string_view contents, std::string_view extension) const;

    const Scene& scene_;
    std::filesystem::path file_;
    // By id. All are valid and unique, even where the scene's own are not.
    std::vector<std::string> materials_, colliders_, emitters_, named_sets_;
    std::map<const Mesh*, std::string> mesh_paths_;
};

void add_motion(TomlKeys& keys, const Motion& motion);

/// Mirrors `read_material_values`.
template <typename Values>
void add_material_values(TomlKeys& keys, const Values& values) {
    keys.add("restitution", values.restitution)
        .add("friction", values.friction)
        .add("rolling_friction", values.rolling_friction);
    if constexpr (requires { values.density; }) keys.add("density", values.density).add("diffuse", values.diffuse);
}

}  // namespace carom
