#pragma once

#include <concepts>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "carom/io/scene_keys.hpp"
#include "io/src/toml_writer.hpp"

namespace carom {

/// Turns a `Scene` into TOML. It is the inverse of `SceneReader`, and is divided in the same way.
class SceneWriter {
public:
    SceneWriter(const Scene& scene, std::filesystem::path file);

    /// Also writes the files that the text refers to and that do not exist yet.
    [[nodiscard]] std::string text();

private:
    // A temporary in its place makes GCC warn, wrongly, that the value of an empty optional is read.
    template <typename Struct>
    static inline const Struct usual{};

    /// Adds the keys of the struct's table. An optional key is left out if its field is the same in `defaults`.
    template <typename Struct>
    void add_keys(TomlKeys& keys, const Struct& object, const Struct& defaults = usual<Struct>) {
        for_each_key<Struct>([&](auto member, const KeyInfo& key) {
            if (key.presence != Presence::optional || object.*member != defaults.*member)
                keys.add_toml(key.name, this->written(key.rule, object.*member));
        });
    }

    // A value as it stands after the equals sign. There is one of these for each type that a key's field may have.
    [[nodiscard]] static std::string written(const Rule& rule, double value);
    [[nodiscard]] static std::string written(const Rule& rule, const Quatd& rotation);
    [[nodiscard]] static std::string written(const Rule& rule, const Colour& colour);
    [[nodiscard]] std::string written(const Rule& rule, const std::shared_ptr<const Mesh>& mesh);
    [[nodiscard]] std::string written(const Rule& rule, const SceneCamera& camera);
    [[nodiscard]] std::string written(const Rule& rule, const Joint& joint);

    template <typename Value>
    [[nodiscard]] std::string written(const Rule& rule, const Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            return toml_text(rule.words[std::size_t(value)]);
        } else if constexpr (std::unsigned_integral<Value> && !std::is_same_v<Value, bool>) {
            return written_whole(rule, value);
        } else if constexpr (std::is_same_v<Value, Participant>) {
            return written_participant(value);
        } else if constexpr (requires { value.has_value(); }) {
            return written(rule, value.value());
        } else if constexpr (std::ranges::range<Value> && !std::is_same_v<Value, std::string>) {
            std::vector<std::string> items;
            items.reserve(value.size());
            for (const auto& item : value) items.push_back(written(rule, item));
            return fmt::format("[{}]", fmt::join(items, ", "));
        } else {
            return TomlKeys::written(value);
        }
    }

    /// A count, a mask, or the name that an id stands for.
    [[nodiscard]] std::string written_whole(const Rule& rule, std::uint64_t value) const;
    [[nodiscard]] std::string written_participant(const Participant& participant) const;

    void choose_names();

    /// As in `[materials.steel]`.
    [[nodiscard]] static std::string header_of(std::string_view table, const std::string& name);
    [[nodiscard]] std::string settings_tables();
    [[nodiscard]] std::string clump_tables();
    [[nodiscard]] TomlKeys collider_keys(ColliderId id);
    void add_motion(TomlKeys& keys, Motion motion);
    [[nodiscard]] TomlKeys emitter_keys(EmitterId id);
    void add_particle_set(TomlKeys& keys, const ParticleSet& set);

    [[nodiscard]] TomlKeys script_keys(const ScriptEntry& entry);
    void add_trigger(TomlKeys& keys, const Trigger& trigger);
    void add_action(TomlKeys& keys, const Action& action);
    [[nodiscard]] std::string measurement_tables();
    [[nodiscard]] std::string expectation_tables() const;

    [[nodiscard]] std::string path_to(const std::filesystem::path& path) const;
    /// Returns the new file's name.
    [[nodiscard]] std::string write_beside(std::string_view contents, std::string_view extension) const;

    const Scene& scene_;
    std::filesystem::path file_;
    // The names to write, by id. All are valid and unique, even where the scene's own are not.
    std::vector<std::string> materials_, clumps_, colliders_, emitters_, named_sets_;
    std::map<const Mesh*, std::string> mesh_paths_;
};

}  // namespace carom
