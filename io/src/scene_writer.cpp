#include "io/src/scene_writer.hpp"

#include <xxhash.h>

#include <set>

#include "carom/io/output_file.hpp"
#include "carom/io/scene_reader.hpp"
#include "carom/math/quaternion.hpp"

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

void add_layers(TomlKeys& keys, Mask mask) {
    if (mask == all_layers) return;
    std::vector<int> layers;
    for (int layer = 0; layer < 32; ++layer) {
        if ((mask >> layer & 1U) != 0) layers.push_back(layer);
    }
    keys.add("layers", layers);
}

void add_colour(TomlKeys& keys, std::string_view key, const std::optional<Colour>& colour) {
    if (colour) keys.add(key, fmt::format("#{:02x}{:02x}{:02x}", colour->red, colour->green, colour->blue));
}

void add_paint(TomlKeys& keys, const Paint& paint) {
    add_colour(keys, "colour", paint.colour);
    keys.add("opacity", paint.opacity);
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

void add_gas_and_wear(TomlKeys& keys, const Material& material, const Material& usual) {
    keys.add_unless("temperature", material.temperature, usual.temperature)
        .add_unless("sticking", material.sticking, usual.sticking)
        .add_unless("molar_mass", material.molar_mass, usual.molar_mass)
        .add_unless("hardness", material.hardness, usual.hardness)
        .add_unless("finnie", material.finnie, usual.finnie)
        .add_unless("archard", material.archard, usual.archard);
}

std::string as_obj(const Mesh& mesh) {
    std::string text;
    for (const auto& [x, y, z] : mesh.vertices) text += fmt::format("v {} {} {}\n", x, y, z);
    for (const auto& [a, b, c] : mesh.triangles) text += fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1);
    return text;
}

/// With a mass column only if every row has a mass.
std::string as_csv(const std::vector<Particle>& particles) {
    const bool masses = std::ranges::all_of(particles, [](const Particle& particle) { return particle.mass > 0; });
    std::string text = masses ? "x,y,z,vx,vy,vz,wx,wy,wz,radius,mass\n" : "x,y,z,vx,vy,vz,wx,wy,wz,radius\n";
    for (const Particle& particle : particles) {
        for (const auto& [x, y, z] : {particle.position, particle.velocity, particle.spin})
            text += fmt::format("{},{},{},", x, y, z);
        text += masses ? fmt::format("{},{}\n", particle.radius, particle.mass) : fmt::format("{}\n", particle.radius);
    }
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

void add_motion(TomlKeys& keys, const Motion& motion) {
    keys.add_unless("velocity", motion.velocity);
    if (motion.spin != Vec3d{}) keys.add("spin", axis_keys(motion.spin, "rpm", radians_a_second_per_rpm));
    keys.add("about", motion.about);
    if (const Oscillation& wave = motion.oscillation; wave.frequency > 0) {
        TomlKeys values = wave.swing == Vec3d{} ? TomlKeys() : axis_keys(wave.swing, "degrees", to_radians(1));
        values.add("amplitude", wave.amplitude).add("frequency", wave.frequency);
        keys.add("oscillation", values.add_unless("phase_degrees", tidy(to_degrees(wave.phase))));
    }
    std::vector<TomlKeys> keyframes;
    for (const Keyframe& keyframe : motion.keyframes) {
        TomlKeys& values = keyframes.emplace_back().add("time", keyframe.time).add("position", keyframe.position);
        add_rotation(values, keyframe.rotation, {0, 0, 0, 0});  // Left out, it would repeat the one before.
    }
    if (!keyframes.empty()) keys.add("keyframes", keyframes).add_unless("loop", motion.loop);
    keys.add_unless("surface_velocity", motion.surface_velocity)
        .add_unless("start", motion.start)
        .add_unless("ramp", motion.ramp);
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
}

std::string SceneWriter::text() {
    std::string text =
        TomlKeys().add_unless("title", scene_.title).add_unless("description", scene_.description).as_table("");
    text += settings_tables() + view_keys().as_table("[view]");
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

std::string SceneWriter::settings_tables() const {
    const WorldSettings& settings = scene_.settings;
    const WorldSettings usual;
    TomlKeys world;
    world.add("duration", scene_.duration).add_unless("dt", settings.dt, usual.dt);
    if (scene_.look.z_up) world.add("up", "z");
    world.add("gravity", settings.gravity).add_unless("drag", settings.drag).add("rest_speed", settings.rest_speed);
    world.add_unless("seed", settings.seed, usual.seed)
        .add_unless("particle_collisions", settings.particle_collisions, true);
    world.add("sample_interval", scene_.sample_interval);
    std::string text =
        world.add_unless("periodic", settings.periodic).add("bounds", settings.bounds).as_table("[world]");

    for (std::size_t id = 0; id < settings.materials.size(); ++id) {
        TomlKeys keys;
        add_material_values(keys, settings.materials[id]);
        add_gas_and_wear(keys, settings.materials[id], id > 0 ? settings.materials[0] : Material{});
        add_paint(keys, paint_of(scene_.look.materials, id));
        const bool bare =
            materials_[id].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
        text += keys.as_table(fmt::format("[materials.{}]", bare ? materials_[id] : toml_text(materials_[id])));
    }
    for (const MaterialPair& pair : settings.pairs) {
        TomlKeys keys;
        keys.add("materials", std::array{materials_.at(pair.materials[0]), materials_.at(pair.materials[1])});
        add_material_values(keys, pair);
        text += keys.as_table("[[pairs]]");
    }
    return text;
}

TomlKeys SceneWriter::view_keys() const {
    const Look& look = scene_.look;
    TomlKeys keys;
    if (const auto& camera = look.camera) {
        keys.add("camera", TomlKeys()
                               .add("position", camera->position)
                               .add("target", camera->target)
                               .add_unless("fov_degrees", camera->fov_degrees, SceneCamera{}.fov_degrees)
                               .add_unless("orthographic", camera->orthographic));
    }
    if (look.colour_by) keys.add("colour_by", colour_by_names[std::size_t(*look.colour_by)]);
    if (look.map) keys.add("map", map_quantity_names[std::size_t(*look.map)]);
    add_colour(keys, "background", look.background);
    return keys.add("trails", look.trails);
}

TomlKeys SceneWriter::collider_keys(ColliderId id) {
    const Collider& collider = scene_.colliders[id];
    TomlKeys keys;
    keys.add("name", colliders_[id]);
    add_shape(keys, collider.shape);
    if (collider.parent) keys.add("parent", colliders_.at(*collider.parent));
    keys.add_unless("position", collider.transform.position);
    add_rotation(keys, collider.transform.rotation);
    if (const auto* surface = std::get_if<shape::Surface>(&collider.shape);
        surface != nullptr && surface->stretch != splat(1.0)) {
        keys.add("scale", surface->stretch * collider.transform.scale);
    } else {
        keys.add_unless("scale", collider.transform.scale, 1);
    }
    if (collider.material) keys.add("material", materials_.at(*collider.material));
    keys.add_unless("response", scene_words::responses[std::size_t(collider.response)], "bounce");
    add_layers(keys, collider.mask);
    add_motion(keys, collider.motion);
    keys.add_unless("enabled", collider.enabled, true);
    add_paint(keys, paint_of(scene_.look.colliders, id));
    return keys;
}

void SceneWriter::add_shape(TomlKeys& keys, const Shape& shape) {
    keys.add("shape", scene_words::shapes[shape.index()]);
    std::visit(
        [&](const auto& form) {
            if constexpr (requires { form.normal; }) keys.add("normal", form.normal);
            if constexpr (requires { form.size; }) keys.add("size", form.size);
            if constexpr (requires { form.planes; }) keys.add("planes", form.planes);
            if constexpr (requires { form.vertices; }) keys.add("vertices", form.vertices);
            if constexpr (requires { form.from; }) keys.add("from", form.from).add("to", form.to);
            if constexpr (requires { form.radius; }) keys.add("radius", form.radius);
            if constexpr (requires { form.hollow; }) keys.add_unless("hollow", form.hollow);
            if constexpr (requires { form.mesh; }) keys.add("file", this->path_to(form.mesh));
            if constexpr (requires { form.caps; }) {
                keys.add_unless("top_radius", form.top_radius, form.radius).add("height", form.height);
                keys.add("segments", form.segments).add_unless("caps", form.caps);
            }
        },
        shape);
}

TomlKeys SceneWriter::emitter_keys(EmitterId id) {
    const Emitter& emitter = scene_.emitters[id];
    TomlKeys keys;
    keys.add("name", emitters_[id]);
    if (const auto* disc = std::get_if<source::Disc>(&emitter.source)) keys.add("disc_radius", disc->radius);
    if (const auto* box = std::get_if<source::Box>(&emitter.source)) keys.add("box_size", box->size);
    if (const auto* surface = std::get_if<source::Surface>(&emitter.source))
        keys.add("mesh_file", path_to(surface->mesh));
    if (emitter.parent) keys.add("parent", colliders_.at(*emitter.parent));
    keys.add_unless("position", emitter.transform.position).add_unless("scale", emitter.transform.scale, 1);
    add_rotation(keys, emitter.transform.rotation);

    emitter.mass_rate > 0 ? keys.add("mass_rate", emitter.mass_rate) : keys.add("rate", emitter.rate);
    keys.add_unless("burst", emitter.burst)
        .add_unless("start", emitter.start)
        .add_unless("stop", emitter.stop, infinity);
    keys.add("direction", emitter.direction).add_unless("speed", emitter.speed);
    keys.add_unless("temperature", emitter.temperature);
    keys.add_unless("spread", scene_words::spreads[std::size_t(emitter.spread)],
                    emitter.temperature > 0 ? "cosine" : "fixed");
    if (emitter.spread == Spread::cone) keys.add("cone_degrees", tidy(to_degrees(emitter.cone)));
    add_sizes(keys, emitter.sizes);
    add_particle_values(keys, emitter.particle);
    return keys.add_unless("lifetime", emitter.lifetime, infinity).add_unless("enabled", emitter.enabled, true);
}

void SceneWriter::add_particle_values(TomlKeys& keys, const Particle& particle) const {
    keys.add_unless("velocity", particle.velocity).add_unless("spin", particle.spin).add_unless("mass", particle.mass);
    if (particle.material) keys.add("material", materials_.at(*particle.material));
    add_layers(keys, particle.mask);
}

void SceneWriter::add_particle_set(TomlKeys& keys, const ParticleSet& set) {
    const action::AddParticles& add = set.add;
    if (add.named_set) keys.add("name", named_sets_.at(*add.named_set));
    if (const auto* request = std::get_if<Fill>(&add.particles)) {
        TomlKeys region;
        if (!request->box.empty()) region.add("min", request->box.low).add("max", request->box.high);
        if (request->inside) region.add("inside", colliders_.at(*request->inside));
        keys.add("fill", region).add("count", request->count).add_unless("speed", request->speed);
        add_sizes(keys, request->sizes);
        add_particle_values(keys, request->particle);
    } else if (const auto& list = std::get<std::vector<Particle>>(add.particles); list.empty()) {
        keys.add("fill", Bounds{{0, 0, 0}, {1, 1, 1}}).add("count", 0);
    } else {
        Particle shared = list.front();
        if (list.size() > 1) {
            const auto differs = [&](const Particle& other) {
                return other.material != shared.material || other.mask != shared.mask;
            };
            if (std::ranges::any_of(list, differs))
                throw Error("the particles of one table must share a material and layers");
            keys.add("file", write_beside(as_csv(list), "csv"));
            shared = {.material = shared.material, .mask = shared.mask};
        } else if (set.file.empty()) {
            keys.add("position", shared.position);
        } else {
            keys.add("file", path_to(set.file));
        }
        add_sizes(keys, add.sizes.value_or(RadiusRange{shared.radius, shared.radius}));
        add_particle_values(keys.add_unless("speed", add.speed), shared);
    }
    keys.add_unless("lifetime", add.lifetime, infinity);
    if (add.named_set) add_paint(keys, paint_of(scene_.look.named_sets, *add.named_set));
}

std::string SceneWriter::path_to(const std::filesystem::path& path) const {
    return std::filesystem::proximate(path, std::filesystem::absolute(file_).parent_path()).generic_string();
}

std::string SceneWriter::path_to(const std::shared_ptr<const Mesh>& mesh) {
    std::string& path = mesh_paths_[mesh.get()];
    if (path.empty()) path = write_beside(as_obj(*mesh), "obj");
    return path;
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
