#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "carom/io/codec.hpp"
#include "carom/io/mesh_file.hpp"
#include "carom/io/names.hpp"
#include "carom/io/scene_keys.hpp"
#include "carom/math/trig.hpp"
#include "io/src/toml.hpp"

namespace carom {

inline constexpr double radians_a_second_per_rpm = 2 * pi / 60;

/// The ways to give an emitter's `side`, and `up`.
inline constexpr std::array<std::string_view, 2> side_names{"outside", "inside"}, up_names{"y", "z"};

/// The values of `when`. The triggers before them have keys of their own.
inline constexpr std::span<const std::string_view> condition_names = std::span(scene_names<Trigger>).subspan(2);

/// Whether a region takes this key of a collider's table. It inherits the others.
[[nodiscard]] constexpr bool is_region_key(std::string_view key) {
    return key != "parent" && key != "layers" && key != "joint";
}

/// The values of `action`.
[[nodiscard]] std::vector<std::string_view> script_action_names();

/// Whether a struct's key table has a row for each of its fields.
template <typename Struct>
consteval bool has_a_row_for_each_field() {
    constexpr std::size_t rows = [] {
        std::size_t count = 0;
        for_each_member<Struct>([&](auto /*member*/) { ++count; });
        return count;
    }();
    return []<std::size_t... Row>(std::index_sequence<Row...>) {
        return !HasFieldsBeyond<Struct, decltype(Row)...>;
    }(std::make_index_sequence<rows>());
}

/// Fills a `Scene` from its TOML tables. `read_keys` reads the keys of a key table. The other functions read the keys
/// that are not simply one field, and check the rules that join several keys. They are in the scene_*.cpp files.
class SceneReader {
public:
    /// With a `mirror`, files are read from that folder, which holds copies of them under their absolute paths.
    SceneReader(Scene& scene, Names& names, std::filesystem::path mirror = {})
        : scene_(scene), names_(names), mirror_(std::move(mirror)) {}

    /// Fills the scene and the names, which start empty.
    void read(TomlTable root);
    /// See `parse_change`. The scene need only have the run's settings and its `z_up`.
    [[nodiscard]] Action read_change(TomlTable root, std::span<const Collider> colliders,
                                     std::shared_ptr<const Mesh> mesh);
    [[nodiscard]] EventFilter read_event_filter(TomlTable& table);

private:
    /// Reads the keys of the struct's table, or only those that are `wanted`. An absent key leaves its field as it is.
    template <typename Struct>
    void read_keys(TomlTable& table, Struct& object, const std::function<bool(std::string_view)>& wanted = {}) {
        static_assert(has_a_row_for_each_field<Struct>(), "give the new field a row in its struct's key table");
        for_each_key<Struct>([&](auto member, const KeyInfo& key) {
            if (!wanted || wanted(key.name)) this->read_key(table, key, object.*member);
        });
    }

    template <typename Field>
    void read_key(TomlTable& table, const KeyInfo& key, Field& field) {
        if (const auto value = find_value(table, key)) read_value(*value, key.rule, field);
    }

    // An expected value is read together with its tolerance.
    void read_key(TomlTable& table, const KeyInfo& key, Interval& field);
    void read_key(TomlTable& table, const KeyInfo& key, std::optional<Interval>& field);
    void read_key(TomlTable& table, const KeyInfo& key, std::optional<Vicinity>& field);
    /// The tolerance of the key `name`, whose value has the magnitude `size`. It is the key's own tolerance, or else
    /// the table's `tolerance`, or else the default. With no `size`, the key has no single value and may have no
    /// tolerance.
    double read_tolerance(TomlTable& table, std::string_view name, std::optional<double> size);

    [[nodiscard]] static std::optional<TomlValue> find_value(TomlTable& table, const KeyInfo& key) {
        return key.presence == Presence::required ? table.require(key.name) : table.find(key.name);
    }

    // One for each type that a key's field may have.
    static void read_value(const TomlValue& value, const Rule& rule, bool& field);
    static void read_value(const TomlValue& value, const Rule& rule, double& field);
    static void read_value(const TomlValue& value, const Rule& rule, std::string& field);
    static void read_value(const TomlValue& value, const Rule& rule, Vec3d& field);
    static void read_value(const TomlValue& value, const Rule& rule, Quatd& field);
    static void read_value(const TomlValue& value, const Rule& rule, Bounds& field);
    static void read_value(const TomlValue& value, const Rule& rule, Colour& field);
    void read_value(const TomlValue& value, const Rule& rule, Participant& field) const;
    void read_value(const TomlValue& value, const Rule& rule, std::shared_ptr<const Mesh>& field);
    void read_value(const TomlValue& value, const Rule& rule, SceneCamera& field);
    void read_value(const TomlValue& value, const Rule& rule, Joint& field);

    template <std::unsigned_integral Whole>
    void read_value(const TomlValue& value, const Rule& rule, Whole& field) const {
        field = Whole(read_whole(value, rule));
    }

    template <typename Enum>
        requires std::is_enum_v<Enum>
    static void read_value(const TomlValue& value, const Rule& rule, Enum& field) {
        field = Enum(value.choice(rule.words));
    }

    template <typename Item>
    void read_value(const TomlValue& value, const Rule& rule, std::optional<Item>& field) {
        read_value(value, rule, field.emplace());
    }

    template <typename Item, std::size_t Count>
    void read_value(const TomlValue& value, const Rule& rule, std::array<Item, Count>& field) {
        const char* noun = std::is_same_v<Item, double> ? "numbers" : std::is_integral_v<Item> ? "names" : "points";
        auto next = field.begin();
        for (const TomlValue& item : value.list_of(Count, noun)) read_value(item, rule, *next++);
    }

    template <typename Item>
    void read_value(const TomlValue& value, const Rule& rule, std::vector<Item>& field) {
        field.clear();
        for (const TomlValue& item : value.list()) read_value(item, rule, field.emplace_back());
    }

    /// A count, a mask, or the id that a name stands for.
    [[nodiscard]] std::uint64_t read_whole(const TomlValue& value, const Rule& rule) const;

    void read_world(TomlTable table);
    void read_materials(const TomlTable& table);
    void read_pair(TomlTable& table);
    void read_clumps(const TomlTable& table);
    [[nodiscard]] Clump read_clump(const TomlValue& entry);
    [[nodiscard]] Paint read_paint(TomlTable& table);

    void read_colliders(std::vector<TomlTable> tables);
    [[nodiscard]] Collider read_collider(TomlTable& table);
    [[nodiscard]] Shape read_shape(TomlTable& table);
    /// Keyframes take what they omit from the one before, and the first from `transform`.
    [[nodiscard]] Motion read_motion(TomlTable& table, const Transformd& transform);
    [[nodiscard]] Oscillation read_oscillation(TomlTable table);
    void refuse_nested_joints(std::span<TomlTable> tables) const;
    void read_regions(ColliderId id, std::vector<TomlTable> tables);

    [[nodiscard]] ParticleSet read_particle_set(TomlTable& table);
    [[nodiscard]] Fill read_fill(TomlTable& table, TomlTable volume);
    void read_emitters(std::vector<TomlTable> tables);
    [[nodiscard]] Emitter read_emitter(TomlTable& table);
    [[nodiscard]] Source read_source(TomlTable& table);
    void read_emitting_surface(TomlTable& table, Emitter& emitter) const;
    void read_outgassing(TomlTable& table, Emitter& emitter) const;
    void read_measurement(TomlTable& table, const ColliderSubtrees& subtrees);

    void read_script(std::vector<TomlTable> tables);
    [[nodiscard]] Trigger read_trigger(TomlTable& table);
    [[nodiscard]] Action read_action(TomlTable& table, const Trigger& trigger);
    [[nodiscard]] Selection read_selection(TomlTable& table, const Trigger& trigger);
    // An action needs an overload here only if it has keys beside those of its table and its selection.
    template <typename AnyAction>
    void read_action_keys(TomlTable& table, AnyAction& action);
    void read_action_keys(TomlTable& table, action::AddParticles& add);
    void read_action_keys(TomlTable& table, action::SetMotion& set);
    void read_action_keys(TomlTable& table, action::SetJoint& set);
    void read_action_keys(TomlTable& table, action::SetMaterial& set);

    [[nodiscard]] Expectation read_expectation(TomlTable& table);
    [[nodiscard]] ExpectedEvents read_expected_events(TomlTable& table);
    [[nodiscard]] ExpectedOrder read_expected_order(const TomlValue& list);
    [[nodiscard]] ExpectedState read_expected_state(TomlTable& table, const TomlValue& at);
    [[nodiscard]] ExpectedMeasurement read_expected_measurement(TomlTable& table, const TomlValue& name);

    /// Warns about each of these keys that the table has: "'KEY' has no effect WHY".
    void warn_of_no_effect(const TomlTable& table, std::initializer_list<std::string_view> keys, std::string_view why);
    void warn_of_unused_motion_keys(TomlTable& table);
    void warn_of_unused_emitter_keys(const TomlTable& table, const Emitter& emitter);

    /// Checks a name, and that no collider, emitter or particle has it yet.
    [[nodiscard]] std::string read_new_name(const TomlValue& value) const;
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
    std::set<std::string> tolerance_keys_;  ///< Keeps these made-up keys alive for the tables that were asked for them.
    bool shared_tolerance_used_ = false;    ///< Whether a value of the present expectation has taken its `tolerance`.
};

/// The id of the name that a value gives. An unknown name is an error at the value's line.
[[nodiscard]] std::uint32_t id_in(const NameList& names, const TomlValue& name);

/// The keys that may give a rotation.
inline constexpr std::array<std::string_view, 3> rotation_keys{"rotation", "euler_degrees", "quaternion"};

/// The value of one of `rotation_keys`.
[[nodiscard]] Quatd read_rotation(const TomlValue& value);

/// Reads `position` and a rotation, in place of those in `transform`.
void read_pose(TomlTable& table, Transformd& transform);

/// The names of the keys in a struct's table.
template <typename Struct>
[[nodiscard]] std::vector<std::string_view> key_names() {
    std::vector<std::string_view> names;
    for_each_key<Struct>([&](auto /*member*/, const KeyInfo& key) { names.push_back(key.name); });
    return names;
}

}  // namespace carom
