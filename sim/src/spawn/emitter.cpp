#include <algorithm>
#include <utility>

#include "carom/math/geometry.hpp"
#include "carom/sim/gas.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/random.hpp"
#include "sim/src/spawn/free_space.hpp"

namespace carom {
namespace engine {
namespace {

/// A point of a source and the direction that it emits in, in the emitter's frame.
struct SourcePoint {
    Vec3d position, direction;
};

/// Where a new particle goes if nothing is in the way.
struct FreePath {
    Vec3d velocity, gravity;
    double drag;

    [[nodiscard]] FreeFall fall(double time) const { return FreeFall::over(time, gravity, drag); }
    [[nodiscard]] Vec3d path(double time) const { return fall(time).move(velocity); }
    [[nodiscard]] Vec3d velocity_change(double time) const { return fall(time).acceleration(velocity) * time; }
};

/// How an emitter's particles enter the step in which they are due.
enum class Entry : std::uint8_t {
    at_start,  ///< A burst.
    /// A stream, in a world that takes the ballistic stepper. Each waits at the source, and starts at its own time.
    at_birth,
    /// Any other stream. Nothing could keep a place free for a particle until its time, so each is added after the
    /// step, with a head start that takes it to where it would have flown.
    at_end,
};

bool is_stream(const Emitter& emitter) { return emitter.rate > 0 || emitter.mass_rate > 0; }

/// One emitter during one step.
class EmitterStep {
public:
    /// `stage` is the step's, and is needed only `at_birth`.
    EmitterStep(const Emitter& emitter, const EmitterTables& tables, EmitterId id, const SpawnContext& context,
                Entry entry, const Stage* stage = nullptr)
        : emitter_(emitter), tables_(tables), id_(id), context_(context), entry_(entry), stage_(stage) {}

    /// Queues the particles that fall due in this step, and returns how many of them come from the rate.
    std::uint64_t accrue(EmitterState& state) const {
        if (!state.burst_done && emitter_.start < from_ + dt_ - dt_ * rounding) {
            state.waiting += emitter_.burst;
            state.burst_done = true;
        }

        const std::uint64_t before = state.waiting;
        state.owed += (emitter_.rate + emitter_.mass_rate) * running_;
        const auto take = [&](double cost, double most) {
            const double count = clamp(std::floor(state.owed / cost + rounding), 0.0, most);
            state.owed -= count * cost;
            state.waiting += std::uint64_t(count);
            return count > 0;
        };

        // Each particle takes its own mass from what has accrued. For a long queue, the mean mass is used to save time.
        constexpr std::uint64_t long_queue = 100'000;
        while (emitter_.mass_rate > 0 && state.waiting < long_queue) {
            if (!take(mass_of(ball_volume(radius_of(state.emitted + state.waiting))), 1)) return state.waiting - before;
        }
        take(emitter_.mass_rate > 0
                 ? mass_of(has_own_size_ ? ball_volume(shape_->own_radius) : tables_.sizes.mean_volume())
                 : 1,
             limits::particles);
        return state.waiting - before;
    }

    /// Adds particles from the queue, in order, until it is empty or there is no room. `accrued` is from `accrue`.
    void emit_queued(EmitterState& state, std::uint64_t accrued) {
        const Bounds region = reach();
        const FreeSpace space(context_, region, emitter_.particle.mask, largest_);
        IncrementalGrid added(region, settings_.periodic, largest_);
        std::vector<Particle> batch;
        std::vector<std::optional<Particle>> attempted;

        // Each success allows more attempts, so the work is in proportion to the particles that are added.
        constexpr int per_success = 64, most_attempts = 1024;
        int attempts = per_success;
        std::uint64_t serial = context_.environment.steps << 32;
        for (std::uint64_t streak = 0; state.waiting > 0 && attempts > 0;) {
            // Attempts are made in parallel as if all before them succeed, so a failure discards the later ones.
            attempted.resize(std::min({streak < chunk ? 1 : streak, batch_size, state.waiting}));
            attempt_all(space, state, accrued, serial, attempted);
            for (const std::optional<Particle>& particle : attempted) {
                ++serial;
                if (!particle || grain_of(*particle, context_.particles).overlaps(added)) {
                    --attempts;
                    streak = 0;
                    break;
                }
                attempts = std::min(attempts + per_success, most_attempts);
                ++streak;
                ++state.emitted;
                --state.waiting;
                if (space.exclusive()) grain_of(*particle, context_.particles).add_to(added);
                batch.push_back(*particle);
            }
            if (batch.size() < batch_size) continue;
            context_.particles.add_unborn(batch, context_.environment);
            batch.clear();
        }
        if (!batch.empty()) context_.particles.add_unborn(batch, context_.environment);
    }

private:
    /// An accrued amount that is short of a whole particle by less than this fraction counts as one.
    static constexpr double rounding = 1e-6;
    /// How many attempts one thread makes at a time, and how many all the threads do.
    static constexpr std::uint64_t chunk = 128, batch_size = 4096;

    [[nodiscard]] Transformd frame_at(double time) const {
        const Hierarchy& hierarchy = context_.colliders.built(context_.environment).hierarchy();
        return emitter_.parent ? hierarchy.pose(*emitter_.parent, time) * emitter_.transform : emitter_.transform;
    }

    /// A particle's size depends only on its serial number, so that waiting for room does not favour small ones.
    [[nodiscard]] double radius_of(std::uint64_t serial) const {
        if (has_own_size_) return shape_->own_radius;
        return tables_.sizes.radius(Random(settings_.seed, Stream::emitter_size, id_, serial).uniform());
    }

    [[nodiscard]] double mass_of(double volume) const {
        if (emitter_.particle.mass > 0) return emitter_.particle.mass;
        return volume > 0 ? volume * material_.density : 1;
    }

    /// A box around every particle that this step can add.
    [[nodiscard]] Bounds reach() const {
        const Vec3d half = tables_.extent.size() * (frame_.scale / 2), centre = apply(frame_, tables_.extent.centre());
        Vec3d turned{};
        for (int axis = 0; axis < 3; ++axis) {
            const Vec3d edge = axes(frame_.rotation)[std::size_t(axis)] * half[axis];
            turned += max(edge, -edge);
        }
        const double speed = emitter_.speed + Random::fastest_effusion * gas_speed() +
                             length(emitter_.particle.velocity) + length(settings_.gravity) * dt_;
        const double margin = 3 * largest_ + 2 * skin(centre) + (entry_ == Entry::at_end ? speed * dt_ : 0);
        return Bounds{centre - turned, centre + turned}.grown(margin);
    }

    [[nodiscard]] double gas_speed() const { return thermal_speed(emitter_.temperature, material_.molar_mass); }

    /// Enough to lift a point clear of the surface that it is born on.
    [[nodiscard]] double skin(const Vec3d& position) const {
        const double size = max(max_norm(tables_.extent.low), max_norm(tables_.extent.high)) * frame_.scale;
        return 1e-10 * (max_norm(position) + max_norm(frame_.position) + size) + 1e-6 * largest_;
    }

    /// How long before the end of the step the next particle of a stream is due.
    [[nodiscard]] double age_at_end(std::uint64_t waiting, double owed, std::uint64_t accrued, Random& random) const {
        // The rest of the queue is a burst, or has waited for room. Those that need room are spread over the step.
        if (waiting > accrued) return (dt_ - before_start_) * (entry_ == Entry::at_end ? random.uniform() : 1);
        const auto behind = double(waiting - 1);
        const double running = emitter_.mass_rate > 0 ? (behind + random.uniform()) / double(accrued) * running_
                                                      : (behind + owed) / emitter_.rate;
        return clamp(after_stop_ + running, 0.0, dt_);
    }

    [[nodiscard]] SourcePoint draw_source_point(Random& random) const {
        const Vec3d direction = normalized(emitter_.direction);
        if (const auto* disc = std::get_if<source::Disc>(&emitter_.source)) {
            return {random.in_disc(direction) * disc->radius, direction};
        }
        const auto* surface = std::get_if<source::Surface>(&emitter_.source);
        if (surface == nullptr) return {random.in_box(tables_.extent), direction};

        const std::vector<double>& areas = *tables_.areas;
        const auto chosen = std::ranges::lower_bound(areas, (1 - random.uniform()) * areas.back()) - areas.begin();
        const auto [first, second, third] = surface->mesh->triangles[std::size_t(chosen)];
        const auto& vertices = surface->mesh->vertices;
        const Vec3d &a = vertices[first], &b = vertices[second], &c = vertices[third];
        const Vec3d across = lerp(b, c, random.uniform());
        return {lerp(a, across, sqrt(random.uniform())), triangle_normal(a, b, c)};
    }

    [[nodiscard]] Vec3d draw_direction(const Vec3d& axis, Random& random) const {
        if (emitter_.spread == Spread::cone) return random.cone_direction(axis, portable::cos(emitter_.cone));
        return emitter_.spread == Spread::cosine ? random.cosine_direction(axis) : axis;
    }

    /// The path of a ball that lies on a floor and moves along it. It keeps its direction, so it also follows a groove.
    [[nodiscard]] std::optional<FreePath> sliding_path(const FreeSpace& space, const Sphere& ball,
                                                       const Vec3d& velocity) const {
        const Vec3d& gravity = settings_.gravity;
        const double fall_speed = length(gravity) * dt_;
        const std::optional<Touch> floor = space.nearest_collider(ball.position, ball.radius + fall_speed * dt_ / 2);
        if (!floor || dot(floor->normal, gravity) >= 0) return std::nullopt;
        const Vec3d along = reject(velocity, floor->normal);
        if (abs(dot(velocity, floor->normal)) >= min(fall_speed, length(along))) return std::nullopt;
        return FreePath{along, along * (dot(along, gravity) / length_squared(along)), settings_.drag};
    }

    /// Moves a new particle on by its `age`. It stops short of whatever is in the way, so that no event is skipped.
    void head_start(const FreeSpace& space, Grain& grain, Vec3d& velocity, double& age, Random& random) const {
        Sphere& ball = grain.ball;
        FreePath free_path{velocity, settings_.gravity, settings_.drag};
        Vec3d path = free_path.path(age);
        double free = path == Vec3d{} ? 1 : space.free_fraction(grain, path);

        // Under gravity, the floor would block every head start, and only one ball could leave in each step.
        const Sphere core{ball.position, least_clearance(ball)};
        const bool may_slide = free < 1 && core.radius > 0 && shape_ == nullptr;
        if (const auto sliding = may_slide ? sliding_path(space, ball, velocity) : std::nullopt) {
            free_path = *sliding;
            path = free_path.path(age);
            free = space.free_fraction(core, path);
        }
        const double travelled = free < 1 ? free * random.uniform() : 1;
        age *= travelled;
        ball.position += path * travelled;
        velocity += free_path.velocity_change(age);
    }

    /// Takes a place that rides the emitter from the start of the step to where it is `delay` later.
    [[nodiscard]] Transformd carried_for(double delay) const {
        const SurfaceProperties& parent = stage_->surfaces[emitter_.parent.value_or(0)];
        if (parent.body == no_index) return frame_at(now_ + delay) * inverse(frame_);
        // The step's own account of the motion differs by more than a new point is lifted off the surface.
        const KinematicBody& body = stage_->kinematic_bodies[parent.body];
        const KinematicState start = stage_->place(body, 0), end = stage_->place(body, delay);
        return {end.to_world(start.to_body(body.shift)) - body.shift, end.rotation * conjugate(start.rotation)};
    }

    /// The velocity that a joint above the emitter gives a point in the world. Between steps, the hierarchy holds a
    /// joint still, so its poses do not show this part.
    [[nodiscard]] Vec3d joint_velocity(ColliderId id, const Vec3d& point) const {
        const Collider& collider = context_.colliders.all()[id];
        const Joint& joint = *collider.joint;
        const Transformd mount = collider.parent ? hierarchy_.pose(*collider.parent, now_) : Transformd{};
        const Vec3d rate = rotate(mount.rotation, normalized(joint.axis)) * context_.colliders.joint(id).speed;
        if (joint.kind == Joint::Kind::slider) return rate;
        return cross(rate, point - apply(mount, joint.about.value_or(collider.transform.position)));
    }

    /// The velocity that a moving parent gives a point of the source.
    [[nodiscard]] Vec3d carried_velocity(const Vec3d& position, double time) const {
        if (!rides_) return {};
        const double moment = dt_ / 1024;
        time = min(time, from_ + dt_ - moment);  // The motion may end with the step.
        const double later = time + moment;
        const Vec3d velocity = (apply(frame_at(later), position) - apply(frame_at(time), position)) / (later - time);
        const std::optional<ColliderId> joint = hierarchy_.joint_of(emitter_.parent.value_or(0));
        return joint ? velocity + joint_velocity(*joint, apply(frame_, position)) : velocity;
    }

    /// One attempt to place a particle. None if it would overlap a collider or an existing particle.
    [[nodiscard]] std::optional<Particle> attempt(const FreeSpace& space, double radius, double age,
                                                  Random& random) const {
        const SourcePoint source = draw_source_point(random);
        Vec3d axis = rotate(frame_.rotation, source.direction);
        Grain grain{{apply(frame_, source.position), radius}, shape_};
        if (shape_ != nullptr) grain.orientation = random_orientation(random);
        Sphere& ball = grain.ball;
        if (tables_.areas) ball.position += axis * (grain.reach_along(-axis) + skin(ball.position));

        Particle particle = emitter_.particle;
        particle.born = now_;
        if (entry_ == Entry::at_birth) {
            particle.born = min(now_ + (dt_ - age), stage_->end);
            const double delay = min(particle.born - now_, dt_);
            if (rides_) {
                const Transformd carried = carried_for(delay);
                ball.position = apply(carried, ball.position);
                axis = rotate(carried.rotation, axis);
            }
            if (!is_clear_of_colliders(*stage_, delay, {space.wrapped(ball.position), radius}, particle.mask))
                return std::nullopt;
        } else if (!space.clear_of_colliders(grain)) {
            return std::nullopt;
        }

        const double speed = emitter_.speed + (emitter_.temperature > 0 ? random.effusion_speed() * gas_speed() : 0);
        particle.velocity += draw_direction(axis, random) * speed;
        if (entry_ == Entry::at_end) {
            head_start(space, grain, particle.velocity, age, random);
            particle.born -= age;
            if (!space.clear_of_colliders(grain)) return std::nullopt;
        }
        if (grain.overlaps(space.existing())) return std::nullopt;

        particle.position = space.wrapped(ball.position);
        particle.velocity += carried_velocity(source.position, particle.born);
        particle.radius = radius;
        particle.orientation = grain.orientation;
        particle.expiry = particle.born + emitter_.lifetime;
        return particle;
    }

    /// Makes the attempts from number `serial` on, each as it would be if all those before it succeeded.
    void attempt_all(const FreeSpace& space, const EmitterState& state, std::uint64_t accrued, std::uint64_t serial,
                     std::span<std::optional<Particle>> particles) const {
        context_.environment.workers.for_ranges(particles.size(), chunk, [&](std::size_t first, std::size_t end) {
            for (std::size_t ahead = first; ahead < end; ++ahead) {
                Random random(settings_.seed, Stream::emitter_place, id_, serial + ahead);
                const double age =
                    entry_ == Entry::at_start ? dt_ : age_at_end(state.waiting - ahead, state.owed, accrued, random);
                particles[ahead] = attempt(space, radius_of(state.emitted + ahead), age, random);
            }
        });
    }

    const Emitter& emitter_;
    const EmitterTables& tables_;
    EmitterId id_;
    const SpawnContext& context_;
    Entry entry_;
    const Stage* stage_;
    const Hierarchy& hierarchy_ = context_.colliders.built(context_.environment).hierarchy();
    const WorldSettings& settings_ = context_.environment.settings;
    const Material& material_ = settings_.materials[emitter_.particle.material.value_or(0)];
    const ClumpShape* shape_ = shape_of(emitter_.particle, context_.particles);
    bool has_own_size_ = shape_ != nullptr && tables_.sizes.largest() == 0;
    /// Of the particles' bounding radii.
    double largest_ =
        Grain{{{}, has_own_size_ ? shape_->own_radius : tables_.sizes.largest()}, shape_}.bounding_sphere().radius;
    bool rides_ = emitter_.parent && hierarchy_.moving_frame_of(*emitter_.parent);
    double now_ = context_.environment.time(), dt_ = settings_.dt;
    Transformd frame_ = frame_at(now_);

    // When the step starts, and how much of it lies before, after and in the time for which the emitter runs.
    double from_ = entry_ == Entry::at_end ? now_ - dt_ : now_;
    double before_start_ = clamp(emitter_.start - from_, 0.0, dt_), after_stop_ = max(from_ + dt_ - emitter_.stop, 0.0);
    double running_ = max(dt_ - before_start_ - after_stop_, 0.0);
};

bool is_due(const Emitter& emitter, const EmitterState& state, double from, double to) {
    if (!emitter.enabled) return false;
    const bool flows = is_stream(emitter) && from < emitter.stop;
    const bool bursts = emitter.burst > 0 && !state.burst_done;
    return state.waiting > 0 || (emitter.start < to && (flows || bursts));
}

}  // namespace

EmitterTables::EmitterTables(const Emitter& emitter) : sizes(emitter.sizes), extent(extent_of(emitter)) {
    const auto* surface = std::get_if<source::Surface>(&emitter.source);
    if (surface == nullptr) return;
    const auto& vertices = surface->mesh->vertices;
    std::vector<double> totals;
    totals.reserve(surface->mesh->triangles.size());
    double total = 0;
    for (const auto [a, b, c] : surface->mesh->triangles)
        totals.push_back(total += triangle_area(vertices[a], vertices[b], vertices[c]));
    areas = std::make_shared<const std::vector<double>>(std::move(totals));
}

bool needs_stages(const ParticleSet& particles, const ColliderSet& colliders, const EmitterSet& emitters) {
    const auto emits_clumps = [](const Emitter& emitter) { return emitter.particle.clump.has_value(); };
    return particles.has_clumps() || !colliders.joints().empty() ||
           std::ranges::any_of(emitters.emitters, emits_clumps);
}

bool EmitterSet::may_emit(std::uint64_t steps, const Environment& environment) const {
    for (EmitterId id = 0; id < emitters.size(); ++id) {
        if (is_due(emitters[id], states[id], environment.time(), environment.time(steps))) return true;
    }
    return false;
}

void EmitterSet::emit(SpawnContext context) {
    const Environment& environment = context.environment;
    const CollisionWorld& colliders = context.colliders.built(environment);
    std::vector<EmitterId> due;
    for (EmitterId id = 0; id < emitters.size(); ++id) {
        const Emitter& emitter = emitters[id];
        if (is_due(emitter, states[id], environment.time(), environment.time(1)) &&
            (!emitter.parent || colliders.hierarchy().enabled(*emitter.parent)))
            due.push_back(id);
    }
    // A device does not say whether it has removed the only ball.
    if (context.particles.size() <= 1) context.particles.count_balls();
    const auto emits_balls = [&](EmitterId id) { return tables[id].sizes.largest() > 0; };
    const bool can_collide = environment.settings.particle_collisions &&
                             (context.particles.has_balls() || std::ranges::any_of(due, emits_balls));

    std::optional<StageStore> step;
    std::vector<Bounds> blocks;
    for (const EmitterId id : due) {
        const bool streams = is_stream(emitters[id]);
        if (streams && !can_collide && !step) {
            colliders.prepare_stage(environment.settings, environment.time(), environment.time(1),
                                    environment.settings.dt, step.emplace());
        }
        EmitterStep emitter(emitters[id], tables[id], id, context,
                            streams && !can_collide ? Entry::at_birth : Entry::at_start, step ? &step->stage : nullptr);
        const std::uint64_t accrued = emitter.accrue(states[id]);
        if (states[id].waiting == 0) continue;
        if (streams && can_collide) {
            late.emplace_back(id, accrued);
            continue;
        }
        if (can_collide && due.size() > 2 && blocks.empty())
            context.blocks = blocks = context.particles.block_bounds(environment.workers);
        emitter.emit_queued(states[id], accrued);
    }
}

void EmitterSet::emit_late(SpawnContext context) {
    std::vector<Bounds> blocks;
    if (late.size() > 2) context.blocks = blocks = context.particles.block_bounds(context.environment.workers);
    for (const auto& [id, accrued] : std::exchange(late, {}))
        EmitterStep(emitters[id], tables[id], id, context, Entry::at_end).emit_queued(states[id], accrued);
}

}  // namespace engine

Bounds extent_of(const Emitter& emitter) {
    if (const auto* disc = std::get_if<source::Disc>(&emitter.source)) {
        const auto [x, y, z] = normalized(emitter.direction);
        const Vec3d half = Vec3d{length(Vec3d{0, y, z}), length(Vec3d{x, 0, z}), length(Vec3d{x, y, 0})} * disc->radius;
        return {-half, half};
    }
    if (const auto* box = std::get_if<source::Box>(&emitter.source)) return {-box->size / 2, box->size / 2};
    const auto* surface = std::get_if<source::Surface>(&emitter.source);
    if (surface == nullptr) return {{}, {}};
    Bounds extent;
    for (const Vec3d& vertex : surface->mesh->vertices) extent.include(vertex);
    return extent;
}

}  // namespace carom
