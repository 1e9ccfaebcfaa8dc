#include "io/src/scene_writer.hpp"

#include <xxhash.h>

#include <set>

#include "carom/io/output_file.hpp"
#include "carom/math/quaternion.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

/// Drops the noise that a change of units leaves, so that 30 degrees is written as it was typed.
double tidy(double value) {
    constexpr double grid = 1e11;
    return abs(value) < 1e4 && abs(value * grid - std::round(value * grid)) < abs(value) * 1e-4
               ? std::round(value * grid) / grid
               : value;
}

TomlKeys axis_keys(const Vec3d& turn, std::string_view key, double unit) {
    return TomlKeys().add("axis", turn / max_norm(turn)).add(key, tidy(length(turn) / unit));
}

void add_rotation(TomlKeys& keys, const Quatd& rotation, const Quatd& usual = {}) {
    if (rotation == usual) return;
    const Vec3d turn = rotation_vector(normalized(rotation));
    keys.add("rotation", turn == Vec3d{} ? TomlKeys().add("axis", Vec3d{0, 1, 0}).add("degrees", 0)
                                         : axis_keys(turn, "degrees", to_radians(1)));
}

void add_sizes(TomlKeys& keys, const Sizes& sizes) {
    if (const auto* range = std::get_if<RadiusRange>(&sizes)) {
        range->low == range->high ? keys.add_unless("radius", range->low)
                                  : keys.add("radius", std::array{range->low, range->high});
        return;
    }
    std::vector<std::array<double, 2>> rows;
    for (const SieveRow& row : std::get<std::vector<SieveRow>>(sizes)) rows.push_back({row.diameter, row.passing});
    keys.add("sieve", rows);
}

std::string as_obj(const Mesh& mesh) {
    std::string text;
    for (const auto& [x, y, z] : mesh.vertices) text += fmt::format("v {} {} {}\n", x, y, z);
    for (const auto& [a, b, c] : mesh.triangles) text += fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1);
    return text;
}

/// Keeps each name that is valid and free, and makes one up for the rest.
class NameChooser {
public:
    template <typename Things, typename NameOf>
    void keep_good(std::vector<std::string>& names, const Things& things, NameOf name_of) {
        for (const auto& thing : things) {
            const std::string& name = std::invoke(name_of, thing);
            names.push_back(!fault_in_name(name) && taken_.insert(name).second ? name : "");
        }
    }

    void fill_gaps(std::vector<std::string>& names, std::string_view kind) {
        for (std::size_t id = 0; id < names.size(); ++id) {
            for (std::size_t number = id; names[id].empty(); number += names.size()) {
                const std::string name = fmt::format("{}_{}", kind, number);
                if (taken_.insert(name).second) names[id] = name;
            }
        }
    }

private:
    std::set<std::string> taken_;
};

}  // namespace

void write_scene(const Scene& scene, const std::filesystem::path& file) {
    OutputFile output(file);
    output.write(SceneWriter(scene, file).text());
    output.commit();
}

std::string SceneWriter::written(const Rule& rule, double value) {
    return TomlKeys::written(rule.form == Form::degrees ? tidy(to_degrees(value)) : value);
}

std::string SceneWriter::written(const Rule& /*rule*/, const Quatd& rotation) {
    return TomlKeys::written(std::array{rotation.x, rotation.y, rotation.z, rotation.w});
}

std::string SceneWriter::written(const Rule& /*rule*/, const Colour& colour) {
    return toml_text(fmt::format("#{:02x}{:02x}{:02x}", colour.red, colour.green, colour.blue));
}

std::string SceneWriter::written_participant(const Participant& participant) const {
    if (participant.kind == Participant::Kind::particle) return TomlKeys::written(participant.id);
    return toml_text((participant.kind == Participant::Kind::collider ? colliders_ : named_sets_).at(participant.id));
}

std::string SceneWriter::written(const Rule& /*rule*/, const std::shared_ptr<const Mesh>& mesh) {
    std::string& path = mesh_paths_[mesh.get()];
    if (path.empty()) path = write_beside(as_obj(*mesh), "obj");
    return toml_text(path);
}

std::string SceneWriter::written(const Rule& /*rule*/, const SceneCamera& camera) {
    TomlKeys keys;
    add_keys(keys, camera);
    return TomlKeys::written(keys);
}

std::string SceneWriter::written_whole(const Rule& rule, std::uint64_t value) const {
    if (rule.form == Form::material) return toml_text(materials_.at(value));
    if (rule.form == Form::collider) return toml_text(colliders_.at(value));
    if (rule.form == Form::emitter) return toml_text(emitters_.at(value));
    if (rule.form == Form::clump) return toml_text(clumps_.at(value));
    if (rule.form != Form::layers && rule.form != Form::word_set) return TomlKeys::written(value);

    std::vector<std::string> items;
    for (std::size_t bit = 0; bit < (rule.form == Form::layers ? 32 : rule.words.size()); ++bit) {
        if ((value >> bit & 1U) == 0) continue;
        items.push_back(rule.form == Form::layers ? TomlKeys::written(bit) : toml_text(rule.words[bit]));
    }
    return fmt::format("[{}]", fmt::join(items, ", "));
}

void SceneWriter::add_motion(TomlKeys& keys, Motion motion) {
    if (motion.spin != Vec3d{}) keys.add("spin", axis_keys(motion.spin, "rpm", radians_a_second_per_rpm));
    if (const Oscillation& wave = motion.oscillation; wave.frequency > 0) {
        TomlKeys values = wave.swing == Vec3d{} ? TomlKeys().add("amplitude", wave.amplitude)
                                                : axis_keys(wave.swing, "degrees", to_radians(1));
        add_keys(values, wave);
        keys.add("oscillation", values);
    }
    std::vector<TomlKeys> keyframes;
    for (const Keyframe& keyframe : motion.keyframes) {
        TomlKeys& values = keyframes.emplace_back().add("time", keyframe.time).add("position", keyframe.position);
        add_rotation(values, keyframe.rotation, {0, 0, 0, 0});  // Left out, it would repeat the one before.
    }
    if (!keyframes.empty()) keys.add("keyframes", keyframes);
    motion.loop &= !keyframes.empty();
    add_keys(keys, motion);
}

SceneWriter::SceneWriter(const Scene& scene, std::filesystem::path file) : scene_(scene), file_(std::move(file)) {
    choose_names();
    for (const MeshFile& source : scene.mesh_files) mesh_paths_[source.mesh.get()] = path_to(source.path);
}

void SceneWriter::choose_names() {
    NameChooser things;
    things.keep_good(colliders_, scene_.colliders, &Collider::name);
    things.keep_good(emitters_, scene_.emitters, &Emitter::name);
    things.keep_good(named_sets_, scene_.named_sets, std::identity());
    things.fill_gaps(colliders_, "collider");
    things.fill_gaps(emitters_, "emitter");
    things.fill_gaps(named_sets_, "particles");

    std::vector<Material> materials = scene_.settings.materials;
    materials.at(0).name = "default";
    NameChooser chooser;
    chooser.keep_good(materials_, materials, &Material::name);
    chooser.fill_gaps(materials_, "material");

    NameChooser shapes;
    shapes.keep_good(clumps_, scene_.settings.clumps, &Clump::name);
    shapes.fill_gaps(clumps_, "clump");
}

std::string SceneWriter::text() {
    std::string text =
        TomlKeys().add_unless("title", scene_.title).add_unless("description", scene_.description).as_table("");
    TomlKeys view;
    add_keys(view, scene_.look);
    text += settings_tables() + clump_tables() + view.as_table("[view]");
    for (ColliderId id = 0; id < scene_.colliders.size(); ++id) text += collider_keys(id).as_table("[[colliders]]");
    for (const ParticleSet& set : scene_.particles) {
        TomlKeys keys;
        add_particle_set(keys, set);
        text += keys.as_table("[[particles]]");
    }
    for (EmitterId id = 0; id < scene_.emitters.size(); ++id) text += emitter_keys(id).as_table("[[emitters]]");
    for (const ScriptEntry& entry : scene_.script) text += script_keys(entry).as_table("[[script]]");
    text += measurement_tables() + expectation_tables();
    text.pop_back();
    return text;
}

std::string SceneWriter::header_of(std::string_view table, const std::string& name) {
    const bool bare = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    return fmt::format("[{}.{}]", table, bare ? name : toml_text(name));
}

std::string SceneWriter::settings_tables() {
    const WorldSettings& settings = scene_.settings;
    TomlKeys world;
    world.add("duration", scene_.duration).add_unless("up", up_names[scene_.look.z_up ? 1 : 0], up_names[0]);
    add_keys(world, settings);
    std::string text = world.add("sample_interval", scene_.sample_interval).as_table("[world]");

    for (std::size_t id = 0; id < settings.materials.size(); ++id) {
        TomlKeys keys;
        add_keys(keys, settings.materials[id], id > 0 ? settings.materials[0] : Material{});
        keys.add("diffuse", settings.materials[id].diffuse);  // Or a temperature would make it 1.
        for (const MaterialKey& key : material_keys) {
            const auto flag = given_flag(key);
            if (flag != nullptr && settings.materials[id].*flag) keys.add(key.name, settings.materials[id].*key.member);
        }
        add_keys(keys, paint_of(scene_.look.materials, id));
        text += keys.as_table(header_of("materials", materials_[id]));
    }
    for (const MaterialPair& pair : settings.pairs) {
        TomlKeys keys;
        add_keys(keys, pair);
        text += keys.as_table("[[pairs]]");
    }
    return text;
}

TomlKeys SceneWriter::collider_keys(ColliderId id) {
    const Collider& collider = scene_.colliders[id];
    TomlKeys keys;
    keys.add("name", colliders_[id]).add("shape", scene_names<Shape>[collider.shape.index()]);
    std::visit([&](const auto& shape) { this->add_keys(keys, shape); }, collider.shape);
    keys.add_unless("position", collider.transform.position);
    add_rotation(keys, collider.transform.rotation);
    if (const auto* surface = std::get_if<shape::Surface>(&collider.shape);
        surface != nullptr && surface->stretch != splat(1.0)) {
        keys.add("scale", surface->stretch * collider.transform.scale);
    } else {
        keys.add_unless("scale", collider.transform.scale, 1);
    }
    add_keys(keys, collider);
    add_motion(keys, collider.motion);
    add_keys(keys, paint_of(scene_.look.colliders, id));
    return keys;
}

TomlKeys SceneWriter::emitter_keys(EmitterId id) {
    Emitter emitter = scene_.emitters[id];
    TomlKeys keys;
    keys.add("name", emitters_[id]);
    std::visit([&](const auto& source) { this->add_keys(keys, source); }, emitter.source);
    keys.add_unless("position", emitter.transform.position).add_unless("scale", emitter.transform.scale, 1);
    add_rotation(keys, emitter.transform.rotation);

    // The reader needs a rate, and a cone's angle, even if they are 0. It refuses an angle where there is no cone.
    if (emitter.mass_rate == 0) keys.add("rate", emitter.rate);
    if (emitter.spread != Spread::cone) emitter.cone = 0;
    add_keys(keys, emitter);
    if (emitter.spread == Spread::cone) keys.add("cone_degrees", 0);
    add_sizes(keys, emitter.sizes);
    add_keys(keys, emitter.particle);
    return keys;
}

void SceneWriter::add_particle_set(TomlKeys& keys, const ParticleSet& set) {
    const action::AddParticles& add = set.add;
    if (add.named_set) keys.add("name", named_sets_.at(*add.named_set));
    if (const auto* request = std::get_if<Fill>(&add.particles)) {
        TomlKeys region;
        if (!request->box.empty()) region.add("min", request->box.low).add("max", request->box.high);
        if (request->inside) region.add("inside", colliders_.at(*request->inside));
        add_keys(keys.add("fill", region), *request);
        keys.add_unless("speed", request->speed);
        add_sizes(keys, request->sizes);
        add_keys(keys, request->particle);
    } else if (const auto& list = std::get<std::vector<Particle>>(add.particles); list.empty()) {
        keys.add("fill", Bounds{{0, 0, 0}, {1, 1, 1}}).add("count", 0);
    } else {
        Particle shared = list.front();
        if (list.size() > 1) {
            if (std::ranges::count(list, shared.mask, &Particle::mask) != std::ssize(list))
                throw Error("the particles of one table must share their layers");
            const bool mixed = std::ranges::count(list, shared.material, &Particle::material) != std::ssize(list);
            const auto materials = std::span(materials_).first(mixed ? materials_.size() : 0);
            keys.add("file", write_beside(particles_as_csv(list, materials, clumps_), "csv"));
            shared = {.material = mixed ? std::nullopt : shared.material, .mask = shared.mask};
        } else if (set.file.empty()) {
            keys.add("position", shared.position);
        } else {
            keys.add("file", path_to(set.file));
            TomlKeys types;
            for (const auto& [type, material] : set.types) types.add(toml_text(type), materials_.at(material));
            if (!set.types.empty()) keys.add("types", types);
        }
        add_sizes(keys, add.sizes.value_or(RadiusRange{shared.radius, shared.radius}));
        add_keys(keys, shared);
        if (shared.orientation != Quatd{}) keys.add_toml("quaternion", written({}, shared.orientation));
    }
    add_keys(keys, add);
    if (add.named_set) add_keys(keys, paint_of(scene_.look.named_sets, *add.named_set));
}

std::string SceneWriter::path_to(const std::filesystem::path& path) const {
    return std::filesystem::proximate(path, std::filesystem::absolute(file_).parent_path()).generic_string();
}

std::string SceneWriter::write_beside(std::string_view contents, std::string_view extension) const {
    // With its hash in its name, a file never replaces one that an earlier save still needs.
    std::string name = fmt::format("{}.{:012x}.{}", file_.stem().string(),
                                   XXH3_64bits(contents.data(), contents.size()) >> 16, extension);
    OutputFile output(file_.parent_path() / name);
    output.write(contents);
    output.commit();
    return name;
}

}  // namespace carom
