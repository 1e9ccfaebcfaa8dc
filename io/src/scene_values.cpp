// Reads one value of a scene, for each type that a key's field may have.
#include <charconv>

#include "io/src/scene_reader.hpp"

namespace carom {

std::uint32_t id_in(const NameList& names, const TomlValue& name) {
    return blame(name.place(), [&] { return names.id(name.text()); });
}

void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, bool& field) { field = value.flag(); }
void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, std::string& field) { field = value.text(); }
void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, Quatd& field) {
    field = read_rotation(value);
}
void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, Bounds& field) { field = value.box(); }

void SceneReader::read_value(const TomlValue& value, const Rule& rule, double& field) {
    field = value.number(rule.range);
    if (rule.form == Form::degrees) field = to_radians(field);
}

void SceneReader::read_value(const TomlValue& value, const Rule& rule, Vec3d& field) {
    field = rule.form == Form::direction ? value.direction() : value.vector(rule.range);
}

void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, Colour& field) {
    const std::string text = value.text();
    const char* end = text.data() + text.size();
    std::uint32_t bits = 0;
    if (text.size() != 7 || text[0] != '#' || std::from_chars(text.data() + 1, end, bits, 16).ptr != end) {
        value.fail("must be like \"#e07b39\", not " + in_quotes(text));
    }
    field = {std::uint8_t(bits >> 16), std::uint8_t(bits >> 8), std::uint8_t(bits)};
}

void SceneReader::read_value(const TomlValue& value, const Rule& rule, Participant& field) const {
    if (value.is_number()) {
        field = {Participant::Kind::particle, ParticleId(value.whole(0, std::numeric_limits<ParticleId>::max()))};
    } else {
        field = blame(value.place(), [&] { return names_.participant(value.text(), rule.form == Form::collider); });
    }
}

void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, std::shared_ptr<const Mesh>& field) {
    const std::filesystem::path path = read_path(value);
    std::shared_ptr<const Mesh>& mesh = meshes_[path];
    if (!mesh) {
        MeshNotes notes;
        mesh = std::make_shared<const Mesh>(read_mesh(path, &notes));
        mesh_parts_[mesh] = std::move(notes.parts);
        scene_.other_files.insert(scene_.other_files.end(), notes.buffers.begin(), notes.buffers.end());
        scene_.mesh_files.push_back({mesh, path});
    }
    field = mesh;
}

void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, SceneCamera& field) {
    TomlTable table = value.table();
    read_keys(table, field);
    table.finish();
    if (field.position == field.target) table.require("position").fail("must differ from 'target'");
}

std::uint64_t SceneReader::read_whole(const TomlValue& value, const Rule& rule) const {
    if (rule.form == Form::material) return id_in(names_.materials, value);
    if (rule.form == Form::collider) return id_in(names_.colliders, value);
    if (rule.form == Form::emitter) return id_in(names_.emitters, value);
    if (rule.form == Form::clump) return id_in(names_.clumps, value);
    if (rule.form == Form::layers || rule.form == Form::word_set) {
        std::uint64_t mask = 0;
        for (const TomlValue& item : value.one_or_more())
            mask |= std::uint64_t{1} << (rule.form == Form::layers ? item.whole(0, 31) : item.choice(rule.words));
        if (mask == 0 && rule.form == Form::word_set) value.fail("must not be an empty list");
        return mask;
    }
    const auto low = std::uint64_t(max(rule.range.low, 0.0));
    return rule.range.high == infinity ? value.whole(low) : value.whole(low, std::uint64_t(rule.range.high));
}

}  // namespace carom
