#include "run/src/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "carom/io/event_table.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/run/clump_geometry.hpp"
#include "carom/sim/random.hpp"
#include "carom/sim/validate.hpp"

namespace carom {
namespace {

/// Draws the particles' random sizes and directions. The random numbers are keyed by the ids that the particles are
/// about to get.
std::vector<Particle> drawn(std::vector<Particle> list, const action::AddParticles& add, const World& world) {
    std::optional<SizeDistribution> sizes;
    if (add.sizes) {
        validate(Fill{.box = {{0, 0, 0}, {1, 1, 1}}, .sizes = *add.sizes}, world.settings());
        sizes.emplace(*add.sizes);
    }
    const std::uint64_t seed = world.settings().seed;
    const double expiry = world.time() + add.lifetime;
    ParticleId id = world.next_id();
    for (Particle& particle : list) {
        if (sizes) particle.radius = sizes->radius(Random(seed, Stream::fill_size, id, 0).uniform());
        if (add.speed != 0) particle.velocity += Random(seed, Stream::launch, id, 0).direction() * add.speed;
        particle.expiry = min(particle.expiry, expiry);
        particle.id = id++;
    }
    return list;
}

/// Refuses a particle if a solid holds its centre, or that of one of a clump's spheres. A clump's centre of mass does
/// not count: it may lie outside its spheres, as a ring's on a peg does.
void check_start(const Particle& particle, const World& world, ClumpGeometry& geometry) {
    validate(particle, world.settings());
    for (const ClumpSphere& sphere : geometry.spheres_of(particle)) {
        const std::optional<ColliderId> solid = world.solid_at(sphere.centre, particle.mask);
        if (!solid || world.colliders()[*solid].response == Response::absorb) continue;
        const auto [x, y, z] = particle.position;
        throw Error(fmt::format(
            "particle {} starts at [{:g}, {:g}, {:g}], {}{} {}", particle.id, x, y, z,
            particle.clump ? "with the centre of a sphere " : "",
            is_hollow(world.colliders()[*solid].shape) ? "outside the hollow collider" : "inside the solid collider",
            in_quotes(collider_label(world.colliders(), *solid))));
    }
}

void check_starts(std::span<const Particle> list, const World& world, const Workers& workers,
                  const RowOrigins& origins) {
    // Each range keeps its first fault, so that the one reported does not depend on the threads.
    constexpr std::size_t grain = 1024;
    std::vector<std::optional<std::pair<std::size_t, std::string>>> faults(list.size() / grain + 1);
    workers.for_ranges(list.size(), grain, [&](std::size_t index, std::size_t end) {
        ClumpGeometry geometry(world.settings().clumps);
        try {
            for (; index < end; ++index) check_start(list[index], world, geometry);
        } catch (const Error& error) {
            faults[index / grain] = {index, error.what()};
        }
    });
    for (const auto& fault : faults) {
        if (!fault) continue;
        if (origins.lines.empty()) throw Error(fault->second);
        throw InputError({origins.file, origins.lines[fault->first]}, fault->second);
    }
}

template <typename Item>
Item copy_of(std::span<const Item> items, std::size_t id, std::string_view kind) {
    if (id >= items.size()) throw Error(fmt::format("there is no {} with the id {}", kind, id));
    return items[id];
}

struct ActionApplier {
    World& world;
    RunState& state;
    std::optional<ParticleId> cause;

    [[nodiscard]] IdRange ids_of(const Selection& selection) const {
        if (selection.of_event) return cause ? IdRange{*cause, 1} : IdRange{};
        if (selection.which.kind == Participant::Kind::particle) return {selection.which.id, 1};
        if (selection.which.kind == Participant::Kind::named_set)
            return copy_of<IdRange>(state.named_sets, selection.which.id, "named set");
        throw Error("a collider cannot be selected as a particle");
    }

    [[nodiscard]] std::vector<Particle> selected(const Selection& selection) const {
        std::vector<Particle> particles;
        if (selection.which.kind == Participant::Kind::anything && !selection.of_event) {
            particles = selection.inside ? world.particles_in(*selection.inside) : world.particles();
        } else {
            const IdRange ids = ids_of(selection);
            for (ParticleId id = ids.first; ids.contains(id) && id < world.next_id(); ++id) {
                if (world.contains(id)) particles.push_back(world.particle(id));
            }
        }
        std::erase_if(particles, [&](const Particle& particle) {
            return selection.inside && !selection.inside->contains(particle.position);
        });
        return particles;
    }

    template <typename Change>
    void change_particles(const Selection& selection, const Change& change) const {
        std::vector<Particle> particles = selected(selection);
        for (Particle& particle : particles) {
            change(particle);
            validate(particle, world.settings());
        }
        for (const Particle& particle : particles) world.set_particle(particle);
    }

    void operator()(const action::AddParticles& add) const {
        if (add.named_set && *add.named_set >= state.named_sets.size())
            throw Error("the scene has no such named set of particles");
        const ParticleId first = world.next_id();
        add_particles(add, world, Workers(1));
        if (add.named_set) state.named_sets[*add.named_set] = {first, world.next_id() - first};
    }

    void operator()(const action::RemoveParticles& remove) const {
        std::vector<ParticleId> ids;
        for (const Particle& particle : selected(remove.selection)) ids.push_back(particle.id);
        world.remove_particles(ids);
    }

    void operator()(const action::Kick& kick) const {
        change_particles(kick.selection, [&](Particle& particle) {
            particle.velocity += kick.velocity + kick.impulse / particle.mass;
            if (particle.radius > 0) particle.spin += kick.spin;
        });
    }

    void operator()(const action::SetParticles& set) const {
        ClumpGeometry geometry(world.settings().clumps);
        change_particles(set.selection, [&](Particle& particle) {
            particle.position = set.position.value_or(particle.position);
            particle.velocity = set.velocity.value_or(particle.velocity);
            if (particle.radius > 0) particle.spin = set.spin.value_or(particle.spin);
            if (particle.clump) particle.orientation = set.orientation.value_or(particle.orientation);
            if (set.position) check_start(particle, world, geometry);
        });
    }

    void operator()(const action::AddCollider& add) const { world.add_collider(add.collider); }
    void operator()(const action::SetCollider& set) const { world.set_collider(set.id, set.collider); }
    void operator()(const action::MoveCollider& move) const {
        world.move_collider(move.id, move.position, move.rotation);
    }
    void operator()(const action::SetMotion& set) const { world.set_motion(set.id, set.motion); }

    void operator()(const action::SetJoint& set) const {
        Collider collider = copy_of(world.colliders(), set.id, "collider");
        if (!collider.joint)
            throw Error(
                fmt::format("the collider {} has no joint", in_quotes(collider_label(world.colliders(), set.id))));
        collider.joint = set.applied_to(*collider.joint);
        world.set_collider(set.id, std::move(collider));
    }

    void operator()(const action::RemoveCollider& remove) const {
        Collider collider = copy_of(world.colliders(), remove.id, "collider");
        collider.shape = shape::Group{};
        collider.enabled = false;
        world.set_collider(remove.id, std::move(collider));
    }

    void operator()(const action::SwitchCollider& change) const {
        Collider collider = copy_of(world.colliders(), change.id, "collider");
        if (collider.enabled == change.on) return;
        collider.enabled = change.on;
        world.set_collider(change.id, std::move(collider));
    }

    void operator()(const action::AddEmitter& add) const { world.add_emitter(add.emitter); }
    void operator()(const action::SetEmitter& set) const { world.set_emitter(set.id, set.emitter); }

    void operator()(const action::SwitchEmitter& change) const {
        Emitter emitter = copy_of(world.emitters(), change.id, "emitter");
        emitter.enabled = change.on;
        world.set_emitter(change.id, std::move(emitter));
    }

    void operator()(const action::SetMaterial& set) const {
        WorldSettings settings = world.settings();
        const Material changed = set.applied_to(copy_of<Material>(settings.materials, set.id, "material"));
        settings.materials[set.id] = changed;
        world.set_settings(std::move(settings));
    }

    void operator()(const action::SetGravity& set) const {
        WorldSettings settings = world.settings();
        settings.gravity = set.gravity;
        world.set_settings(std::move(settings));
    }

    void operator()(const action::SetSettings& set) const {
        if (set.settings.dt != world.settings().dt) throw Error("'dt' cannot change once a run has started");
        world.set_settings(set.settings);
    }

    void operator()(const action::Stop& /*stop*/) const { state.stopped = true; }
};

}  // namespace

void apply_action(const Action& action, World& world, RunState& state, std::optional<ParticleId> cause) {
    const DefaultFloatMode float_mode;
    std::visit(ActionApplier{world, state, cause}, action);
}

void add_particles(const action::AddParticles& add, World& world, const Workers& workers, const RowOrigins& origins) {
    if (const auto* request = std::get_if<Fill>(&add.particles)) {
        Fill timed = *request;
        timed.particle.expiry = min(timed.particle.expiry, world.time() + add.lifetime);
        fill(world, timed);
        return;
    }
    const std::vector<Particle> list = drawn(std::get<std::vector<Particle>>(add.particles), add, world);
    check_starts(list, world, workers, origins);
    world.add_particles(list);
}

}  // namespace carom
