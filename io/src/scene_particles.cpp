// Reads `[[particles]]` and `[[emitters]]`.
#include <fmt/core.h>

#include <utility>

#include "carom/sim/gas.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

std::vector<SieveRow> read_sieve(const TomlValue& sieve) {
    std::vector<SieveRow> rows;
    for (const TomlValue& item : sieve.list()) {
        const std::vector<double> pair = item.numbers(2, allow::not_negative);
        if (pair[1] > 1) item.fail("takes rows of [diameter, share of the mass that passes], with shares from 0 to 1");
        rows.push_back({pair[0], pair[1]});
    }
    return rows;
}

constexpr std::string_view on_points = "on a point; give the particles a 'radius'";

bool has_size(const TomlTable& table) { return table.has("radius") || table.has("sieve") || table.has("clump"); }

Sizes read_sizes(TomlTable& table) {
    const auto value = table.find_one_of(std::array<std::string_view, 2>{"radius", "sieve"});
    if (!value) return {};
    if (value->key() == "sieve") return read_sieve(*value);
    if (!value->is_list()) return RadiusRange{value->number(allow::not_negative), value->number()};
    const std::vector<double> ends = value->numbers(2, allow::not_negative);
    if (ends[0] > ends[1]) value->fail("must give the smaller radius first");
    return RadiusRange{ends[0], ends[1]};
}

/// An emitter needs a rate, a burst or both.
void check_flow(TomlTable& table, const Emitter& emitter) {
    constexpr std::array<std::string_view, 3> amounts{"rate", "mass_rate", "burst"};
    if (!table.find_one_of(std::span(amounts).first(2))) std::ignore = table.require_one_of(amounts);
    if (emitter.stop < emitter.start) table.require("stop").fail("must not be earlier than 'start'");
}

/// A cone's angle implies a cone, and a temperature implies the cosine law.
void complete_spread(TomlTable& table, Emitter& emitter) {
    if (!table.has("spread")) {
        if (emitter.temperature > 0) emitter.spread = Spread::cosine;
        if (table.has("cone_degrees")) emitter.spread = Spread::cone;
    }
    if (emitter.spread == Spread::cone) {
        std::ignore = table.require("cone_degrees");
    } else if (const auto cone = table.find("cone_degrees")) {
        cone->fail("applies only with spread = \"cone\"");
    }
}

}  // namespace

ParticleSet SceneReader::read_particle_set(TomlTable& table) {
    ParticleSet set{.place = table.place()};
    Particle particle;
    read_keys(table, particle);
    const Sizes sizes = read_sizes(table);
    read_keys(table, set.add);

    if (const auto name = table.find("name")) {
        set.add.named_set = std::uint32_t(scene_.named_sets.size());
        scene_.named_sets.push_back(read_new_name(*name));
        names_.named_sets.add(scene_.named_sets.back(), *set.add.named_set);
        scene_.look.named_sets.push_back(read_paint(table));
    } else if (read_paint(table) != Paint{}) {
        table.fail("particles need a 'name' to have a colour of their own; or give the colour to their material");
    }

    const bool has_position = table.has("position");
    // Without these, the fill would seem to lack its box, or the table its source.
    for (const std::string_view key : {"inside", "min", "max"}) {
        if (!has_position && table.has(key))
            table.require(key).fail(fmt::format("belongs inside 'fill', as in fill = {{ {} = ... }}", key));
    }
    const TomlValue source = table.require_one_of(std::array<std::string_view, 3>{"position", "file", "fill"});
    if (const auto types = table.find("types")) {
        if (source.key() != "file") types->fail("applies only with 'file'");
        for (const TomlValue& type : types->table().entries())
            set.types[type.key()] = MaterialId(id_in(names_.materials, type));
    }
    if (particle.spin != Vec3d{} && source.key() != "file" && !has_size(table))
        warn_of_no_effect(table, {"spin"}, on_points);
    if (const auto rotation = table.find_one_of(rotation_keys)) {
        const Quatd orientation = read_rotation(*rotation);
        if (source.key() == "fill") {
            warn_of_no_effect(table, {rotation->key()}, "on a fill, which turns each clump at random");
        } else if (!particle.clump && (source.key() != "file" || scene_.settings.clumps.empty())) {
            warn_of_no_effect(table, {rotation->key()}, "without 'clump'");
        } else {
            particle.orientation = orientation;
        }
    }
    if (source.key() == "fill") {
        Fill fill = read_fill(table, source.table());
        fill.particle = particle;
        fill.sizes = sizes;
        fill.speed = std::exchange(set.add.speed, 0);
        set.add.particles = fill;
        return set;
    }
    if (const auto count = table.find("count")) count->fail("applies only with 'fill'");
    if (source.key() == "file") {
        set.file = read_path(source);
    } else {
        particle.position = source.vector();
    }
    if (const auto* range = std::get_if<RadiusRange>(&sizes); range != nullptr && range->low == range->high) {
        particle.radius = range->low;
    } else {
        set.add.sizes = sizes;
    }
    set.add.particles = std::vector{particle};
    return set;
}

Fill SceneReader::read_fill(TomlTable& table, TomlTable volume) {
    Fill fill;
    if (const auto inside = volume.find("inside")) fill.inside = id_in(names_.colliders, *inside);
    if (!fill.inside || volume.find("min") || volume.find("max")) fill.box = volume.corners();
    volume.finish();
    read_keys(table, fill);
    return fill;
}

void SceneReader::read_emitters(std::vector<TomlTable> tables) {
    for (EmitterId id = 0; id < tables.size(); ++id) {
        const Emitter& emitter = scene_.emitters.emplace_back(read_emitter(tables[id]));
        scene_.emitter_places.push_back(tables[id].place());
        if (!emitter.name.empty()) names_.emitters.add(emitter.name, id);
    }
}

Emitter SceneReader::read_emitter(TomlTable& table) {
    Emitter emitter{.direction = Vec3d{} - up()};
    if (const auto name = table.find("name")) emitter.name = read_new_name(*name);
    emitter.source = read_source(table);
    read_pose(table, emitter.transform);
    if (const auto scale = table.find("scale")) emitter.transform.scale = scale->number(allow::positive);
    read_keys(table, emitter);
    if (table.has("surface")) read_emitting_surface(table, emitter);
    check_flow(table, emitter);
    complete_spread(table, emitter);
    read_keys(table, emitter.particle);
    read_outgassing(table, emitter);
    emitter.sizes = read_sizes(table);
    table.finish();
    warn_of_unused_emitter_keys(table, emitter);
    return emitter;
}

void SceneReader::warn_of_unused_emitter_keys(const TomlTable& table, const Emitter& emitter) {
    const bool launches = table.has("speed") || table.has("temperature");
    if (std::holds_alternative<source::Surface>(emitter.source)) {
        warn_of_no_effect(table, {"direction"}, "on a surface, which emits along its normals");
    } else if (!launches && !std::holds_alternative<source::Disc>(emitter.source)) {
        warn_of_no_effect(table, {"direction"}, "without 'speed' or 'temperature'");
    }
    if (!launches) warn_of_no_effect(table, {"spread", "cone_degrees"}, "without 'speed' or 'temperature'");
    if (std::holds_alternative<source::Point>(emitter.source))
        warn_of_no_effect(table, {"scale"}, "on a point source. It does not scale the particles");
    if (!table.has("rate") && !table.has("mass_rate"))
        warn_of_no_effect(table, {"stop"}, "without 'rate' or 'mass_rate'");
    if (!has_size(table)) warn_of_no_effect(table, {"spin"}, on_points);
}

/// Each particle gets the mass of all the molecules that it stands for, so that impulses and flows come out real.
void SceneReader::read_outgassing(TomlTable& table, Emitter& emitter) const {
    const auto outgassing = table.find_one_of(std::array<std::string_view, 2>{"outgassing", "mass"});
    if (!outgassing || outgassing->key() == "mass") return;
    if (emitter.temperature == 0) outgassing->fail("needs the 'temperature' of the gas");
    if (emitter.rate == 0) outgassing->fail("needs a 'rate': how many test particles a second stand for that gas");
    const double molar_mass = scene_.settings.materials[emitter.particle.material.value_or(0)].molar_mass;
    emitter.particle.mass =
        mass_rate_of(outgassing->number(allow::above_zero), emitter.temperature, molar_mass) / emitter.rate;
}

Source SceneReader::read_source(TomlTable& table) {
    // The first source, a point, has no key. The key `surface` stands in its place, and is read later.
    std::array keys = scene_names<Source>;
    keys[0] = "surface";
    const auto value = table.find_one_of(keys);
    Source source = alternatives<Source>()[value ? std::ranges::find(keys, value->key()) - keys.begin() : 0];
    std::visit([&](auto& kind) { this->read_keys(table, kind); }, source);
    return source;
}

}  // namespace carom
