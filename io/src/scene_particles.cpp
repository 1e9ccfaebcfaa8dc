#include "carom/io/scene_reader.hpp"
#include "carom/sim/gas.hpp"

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

Sizes read_sizes(TomlTable& table) {
    const auto value = table.find_one_of(std::array<std::string_view, 2>{"radius", "sieve"});
    if (!value) return {};
    if (value->key() == "sieve") return read_sieve(*value);
    if (!value->is_list()) return RadiusRange{value->number(allow::not_negative), value->number()};
    const std::vector<double> ends = value->numbers(2, allow::not_negative);
    if (ends[0] > ends[1]) value->fail("must give the smaller radius first");
    return RadiusRange{ends[0], ends[1]};
}

void read_emitter_flow(TomlTable& table, Emitter& emitter) {
    constexpr std::array<std::string_view, 3> amounts{"rate", "mass_rate", "burst"};
    if (const auto rate = table.find_one_of(std::span(amounts).first(2))) {
        (rate->key() == "rate" ? emitter.rate : emitter.mass_rate) = rate->number(allow::not_negative);
        if (const auto burst = table.find("burst")) emitter.burst = burst->whole(0, limits::particles);
    } else {
        emitter.burst = table.require_one_of(amounts).whole(0, limits::particles);
    }
    table.read("start", emitter.start, allow::not_negative);
    table.read("stop", emitter.stop, allow::up_to_infinity);
    if (emitter.stop < emitter.start) table.require("stop").fail("must not be earlier than 'start'");
}

void read_emitter_aim(TomlTable& table, Emitter& emitter) {
    if (const auto direction = table.find("direction")) emitter.direction = direction->direction();
    table.read("speed", emitter.speed, allow::not_negative);
    table.read("temperature", emitter.temperature, allow::positive);
    if (emitter.temperature > 0) emitter.spread = Spread::cosine;
    const auto cone = table.find("cone_degrees");
    if (cone) emitter.spread = Spread::cone;
    if (const auto spread = table.find("spread")) emitter.spread = Spread(spread->choice(scene_words::spreads));
    if (emitter.spread == Spread::cone) {
        emitter.cone = to_radians(table.require("cone_degrees").number({.low = 0, .high = 180}));
    } else if (cone) {
        cone->fail("applies only with spread = \"cone\"");
    }
}

}  // namespace

Particle SceneReader::read_particle_values(TomlTable& table) const {
    Particle particle;
    table.read("velocity", particle.velocity);
    table.read("spin", particle.spin);
    table.read("mass", particle.mass, {.low = 0, .high = limits::mass, .above_low = true});
    particle.material = read_material_name(table);
    particle.mask = read_layers(table);
    return particle;
}

ParticleSet SceneReader::read_particle_set(TomlTable& table) {
    ParticleSet set{.place = table.place()};
    Particle particle = read_particle_values(table);
    const Sizes sizes = read_sizes(table);
    double speed = 0;
    table.read("speed", speed, allow::not_negative);
    table.read("lifetime", set.add.lifetime, allow::up_to_infinity);

    if (const auto name = table.find("name")) {
        set.add.named_set = std::uint32_t(scene_.named_sets.size());
        scene_.named_sets.push_back(read_new_name(*name));
        names_.named_sets.add(scene_.named_sets.back(), *set.add.named_set);
        scene_.look.named_sets.push_back(read_paint(table));
    } else if (read_paint(table) != Paint{}) {
        table.fail("particles need a 'name' to have a colour of their own; or give the colour to their material");
    }

    const TomlValue source = table.require_one_of(std::array<std::string_view, 3>{"position", "file", "fill"});
    if (source.key() == "fill") {
        TomlTable region = source.table();
        Fill fill{.particle = particle, .sizes = sizes, .speed = speed};
        if (const auto inside = region.find("inside")) fill.inside = names_.colliders.id(*inside);
        if (!fill.inside || region.find("min") || region.find("max")) fill.box = region.corners();
        region.finish();
        fill.count = table.require("count").whole(0, limits::particles);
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
    set.add.speed = speed;
    set.add.particles = std::vector{particle};
    return set;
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
    table.read("scale", emitter.transform.scale, allow::positive);
    if (const auto parent = table.find("parent")) emitter.parent = names_.colliders.id(*parent);
    if (table.find("surface")) read_emitting_surface(table, emitter);
    read_emitter_flow(table, emitter);
    read_emitter_aim(table, emitter);
    emitter.particle = read_particle_values(table);
    read_outgassing(table, emitter);
    emitter.sizes = read_sizes(table);
    table.read("lifetime", emitter.lifetime, {.low = 0, .high = infinity, .above_low = true});
    table.read("enabled", emitter.enabled);
    table.finish();
    return emitter;
}

/// Each particle gets the mass of all the molecules that it stands for, so that impulses and flows come out real.
void SceneReader::read_outgassing(TomlTable& table, Emitter& emitter) const {
    const auto outgassing = table.find_one_of(std::array<std::string_view, 2>{"outgassing", "mass"});
    if (!outgassing || outgassing->key() == "mass") return;
    if (emitter.temperature == 0) outgassing->fail("needs the 'temperature' of the gas");
    if (emitter.rate == 0) outgassing->fail("needs a 'rate': how many test particles a second stand for that gas");
    const double molar_mass = scene_.settings.materials[emitter.particle.material.value_or(0)].molar_mass;
    emitter.particle.mass =
        mass_rate_of(outgassing->number(allow::positive), emitter.temperature, molar_mass) / emitter.rate;
}

Source SceneReader::read_source(TomlTable& table) {
    const auto value =
        table.find_one_of(std::array<std::string_view, 4>{"disc_radius", "box_size", "mesh_file", "surface"});
    if (!value || value->key() == "surface") return source::Point{};
    if (value->key() == "disc_radius") return source::Disc{value->number(allow::positive)};
    if (value->key() == "box_size") return source::Box{value->vector(allow::not_negative)};
    return source::Surface{read_mesh_file(*value)};
}

}  // namespace carom
