#pragma once

#include <utility>

#include "carom/sim/random.hpp"
#include "physics/fixture.hpp"

namespace carom {

/// A small scene that a seed makes from a mix of features. Radii go from a micron to a metre, masses differ by up to
/// 10^5, and steps go from 0.1 ms to 0.1 s.
class RandomScene {
public:
    enum class Enclosure : std::uint8_t { box, sphere, drum, periodic, periodic_with_floor };

    /// What is added to a seed's scene of balls.
    enum class Extras : std::uint8_t { none, clumps, joints, both };

    explicit RandomScene(std::uint64_t seed, Extras extras = Extras::none) : random_(seed, Stream::launch, 0, 0) {
        radius = log_uniform(1e-6, 1);
        width = radius * uniform(12, 20);
        enclosure = Enclosure(uniform(0, 5));
        settings = {.dt = log_uniform(1e-4, 0.1), .gravity = draw_gravity(), .seed = seed};
        settings.materials = {draw_material("default"), draw_material("wall")};
        if (chance(0.1)) settings.drag = log_uniform(0.01, 1) / fall_time();

        // No particle crosses the scene more than about fifty times.
        speed = min(radius / fall_time() * log_uniform(0.1, 30), 400 * radius / settings.dt);
        steps = std::uint64_t(clamp(min(30 * fall_time(), 800 * radius / speed) / settings.dt, 2.0, 300.0));
        add_enclosure();
        if (enclosure != Enclosure::periodic && chance(0.4)) add_obstacle();
        add_fills();
        if (!colliders.empty()) colliders[0].gauges.load = chance(0.3);
        if (chance(0.15)) settings.materials[1].diffuse = uniform(0, 1);
        if (extras == Extras::clumps || extras == Extras::both) add_clumps();
        if (extras == Extras::joints || extras == Extras::both) add_joints();
    }

    [[nodiscard]] World make(unsigned threads) const {
        World world(settings, {.threads = threads, .keep_events = false});
        world.add_colliders(colliders);
        for (const Fill& request : fills) fill(world, request);
        return world;
    }

    /// Whether a collider has a motion or a motor, and so may put energy in.
    [[nodiscard]] bool is_driven() const {
        return std::ranges::any_of(colliders, [](const Collider& collider) {
            return collider.motion != Motion{} || (collider.joint && collider.joint->motor_speed);
        });
    }

    /// Of the particles and the joints. A joint's spring and constant force count as potential energy.
    [[nodiscard]] double total_energy(const World& world) const {
        const Survey all = world.survey();
        double sum = all.kinetic_energy + all.potential_energy;
        for (const JointState& state : world.joints()) {
            const Joint& joint = *colliders[state.collider].joint;
            const double inertia = joint.kind == Joint::Kind::hinge ? joint.inertia : joint.mass;
            sum += (inertia * square(state.speed) + joint.stiffness * square(state.travel)) / 2;
            sum -= joint.force * state.travel + joint.mass * dot(settings.gravity, world.pose(state.collider).position);
        }
        return sum;
    }

    /// The steps in which a typical particle falls by about its own size. At least one.
    [[nodiscard]] std::size_t steps_in_a_fall() const { return std::size_t(std::ceil(fall_time() / settings.dt)); }

    /// Whether a position is inside the enclosure, as that stands in a world of this scene.
    [[nodiscard]] bool encloses(const World& world, const Vec3d& position) const {
        if (enclosure == Enclosure::periodic) return is_finite(position);
        if (lid && apply(inverse(world.pose(*lid)), position).y > 0) return false;
        const Vec3d own = apply(inverse(world.pose(0)), position);
        if (enclosure == Enclosure::periodic_with_floor) return own.y >= 0;
        if (enclosure == Enclosure::box) return max_norm(own) <= width / 2;
        if (enclosure == Enclosure::sphere) return length(own) <= 0.8 * width;
        return std::hypot(own.x, own.z) <= 0.7 * width && abs(own.y) <= width / 2;
    }

    double radius, width, speed;  ///< Of the typical particle, the enclosure and the start.
    double mass_ratio = 1;
    double joint_energy = 0;  ///< About the most that the joints have of their own, or can gain by falling.
    std::optional<ColliderId> lid;
    Enclosure enclosure;
    std::uint64_t steps;
    WorldSettings settings;
    std::vector<Collider> colliders;
    std::vector<Fill> fills;

private:
    [[nodiscard]] double uniform(double low, double high) { return low + (high - low) * random_.uniform(); }
    [[nodiscard]] double log_uniform(double low, double high) { return low * std::pow(high / low, random_.uniform()); }
    [[nodiscard]] bool chance(double probability) { return random_.uniform() < probability; }
    [[nodiscard]] double fall_time() const { return sqrt(radius / g); }

    [[nodiscard]] Vec3d draw_gravity() {
        if (enclosure == Enclosure::periodic || chance(0.15)) return {};
        const bool tilts = enclosure != Enclosure::periodic_with_floor && chance(0.5);
        return (tilts ? random_.direction() : Vec3d{0, -1, 0}) * g;
    }

    [[nodiscard]] Material draw_material(const char* name) {
        return {.name = name,
                .restitution = clamp(uniform(-0.2, 1.2), 0.0, 1.0),
                .friction = max(uniform(-0.3, 1), 0.0),
                .rolling_friction = max(uniform(-0.3, 0.3), 0.0)};
    }

    void add_enclosure() {
        if (enclosure >= Enclosure::periodic)
            settings.periodic = {width, enclosure == Enclosure::periodic ? width : 0, width};
        if (enclosure == Enclosure::periodic) return;

        Collider& wall = colliders.emplace_back(Collider{.shape = shape::Plane{}, .material = 1});
        if (enclosure != Enclosure::periodic_with_floor) {
            wall.transform = {splat(width / 2), chance(0.5) ? Quatd{} : from_rotation_vector(random_.direction())};
            wall.shape = enclosure == Enclosure::box ? Shape(shape::Box{splat(width), true})
                         : enclosure == Enclosure::sphere
                             ? Shape(shape::Sphere{0.8 * width, true})
                             : Shape(shape::Tube{0.7 * width, 0.7 * width, width, 12, true});
            if (chance(0.15)) wall.motion.spin = random_.direction() * (speed / width);
        }
        if (chance(0.15)) {
            wall.motion.oscillation = {.amplitude = random_.direction() * radius, .frequency = speed / radius / 10};
        }
    }

    /// It stays so far from the enclosure that it can pinch nothing.
    void add_obstacle() {
        const double size = width / 10;
        Collider obstacle{.shape = shape::Sphere{size}, .transform = {.position = splat(width / 2)}};
        if (chance(0.6)) obstacle.shape = shape::Capsule{{-size, 0, 0}, {size, 0, 0}, size / 4};
        if (chance(0.3)) obstacle.shape = shape::Box{splat(size)};
        if (chance(0.4)) obstacle.motion.spin = random_.direction() * (speed / size);
        colliders.push_back(obstacle);
    }

    void add_fills() {
        Fill grains{.box = Bounds{{}, splat(width)}, .count = std::size_t(log_uniform(2, 80)), .speed = speed};
        if (enclosure == Enclosure::drum) grains.inside = 0;
        grains.sizes = RadiusRange{radius * (chance(0.5) ? 1 : uniform(0.3, 1)), radius};
        const double mass = 1000 * ball_volume(radius);
        if (chance(0.5)) {
            Fill heavy = grains;
            mass_ratio = log_uniform(1, 1e5);
            heavy.count = std::size_t(uniform(1, 3));
            heavy.sizes = RadiusRange{radius, radius * uniform(1, 2)};
            heavy.particle.mass = mass * mass_ratio;
            fills.push_back(heavy);
        }
        fills.push_back(grains);
        if (chance(0.15)) {
            Fill points = grains;
            points.sizes = RadiusRange{};
            points.particle.mass = mass * log_uniform(1e-3, 1);
            fills.push_back(points);
        }
    }

    /// A chain of one to six spheres that wanders at random. They may overlap deeply, or have small gaps.
    [[nodiscard]] Clump draw_clump() {
        Clump clump{.spheres = {{random_.direction(), 1}}};
        for (int count = int(uniform(0, 6)); count > 0; --count) {
            const auto [centre, last] = clump.spheres.back();
            const double next = uniform(0.5, 1);
            clump.spheres.push_back({centre + random_.direction() * ((last + next) * uniform(0.3, 1.1)), next});
        }
        return clump;
    }

    /// The grains become clumps, or half of them do, and the heavy particles may.
    void add_clumps() {
        std::vector<Fill> shaped;
        for (Fill request : fills) {
            auto& [low, high] = std::get<RadiusRange>(request.sizes);
            if (high > 0 && (request.particle.mass == 0 || chance(0.5))) {
                if (request.count > 1 && chance(0.5)) {
                    request.count /= 2;
                    shaped.push_back(request);
                }
                const Clump& clump = settings.clumps.emplace_back(draw_clump());
                const MassProperties own = mass_properties(clump.spheres);
                double extent = 0;
                for (const auto& [centre, size] : clump.spheres)
                    extent = max(extent, (length(centre - own.centre) + size) / own.radius);
                // They are no wider than the widest balls, so that an obstacle pinches none.
                const double shrink = min(2 * radius / (high * extent), 1.0);
                low *= shrink, high *= shrink;
                request.particle.clump = ClumpId(settings.clumps.size() - 1);
                if (chance(0.5)) request.particle.spin = random_.direction() * (speed / (high * extent));
            }
            shaped.push_back(request);
        }
        fills = shaped;
    }

    /// Its mass is from a thousandth of the particles' to 500 times it. `arm` is the size of what it moves.
    [[nodiscard]] Joint draw_joint(Joint::Kind kind, const Vec3d& axis, double arm) {
        double particles = 0;
        for (const Fill& request : fills) {
            const double volume = SizeDistribution(request.sizes).mean_volume();
            particles += double(request.count) * (request.particle.mass > 0 ? request.particle.mass : 1000 * volume);
        }
        const bool turns = kind == Joint::Kind::hinge;
        const double mass = particles * log_uniform(1e-3, 500), metres = turns ? arm : 1;  // For a unit of travel.
        const double inertia = mass * square(metres), rate = max(speed / width, 0.1 / fall_time());

        Joint joint{.kind = kind, .axis = axis, .mass = mass, .inertia = turns ? inertia : 0};
        if (chance(0.5)) joint.speed = uniform(-1, 1) * speed / metres;
        if (chance(0.4)) joint.stiffness = inertia * square(rate * log_uniform(0.3, 10));
        if (chance(0.3)) joint.damping = inertia * rate * log_uniform(0.1, 10);
        if (chance(0.3)) joint.force = uniform(-1, 1) * mass * g * metres;
        if (chance(0.15)) {
            joint.motor_speed = uniform(-1, 1) * speed / metres;
            joint.force = mass * g * metres * log_uniform(0.1, 10);
        }
        if (!turns || joint.force != 0 || chance(0.3)) {
            const double range = turns ? 2 : width / 20;
            joint.low = -range * max(uniform(-0.2, 1), 0.0);
            joint.high = range * max(uniform(-0.2, 1), 0.0);
        }
        const bool is_pulled = settings.gravity != Vec3d{} || joint.force != 0;
        joint_energy += (inertia * square(joint.speed)) / 2 + (is_pulled ? mass * g * arm : 0);
        return joint;
    }

    /// Frees the enclosure or the obstacle, or puts a lid on the particles. A motion goes to a parent or to a child.
    void add_joints() {
        if (enclosure == Enclosure::periodic_with_floor && colliders.size() == 1) {
            Joint joint = draw_joint(Joint::Kind::slider, {0, 1, 0}, width);
            joint.low = -infinity;
            lid = ColliderId(colliders.size());
            colliders.push_back(plane_at({0, width, 0}, {0, -1, 0}));
            colliders.back().joint = joint;
            return;
        }
        if (colliders.empty()) add_obstacle();
        const bool frees_enclosure = enclosure < Enclosure::periodic && (colliders.size() == 1 || chance(0.3));
        const auto id = ColliderId(frees_enclosure ? 0 : colliders.size() - 1);
        const double arm = frees_enclosure ? width / 2 : width / 10;
        Joint joint = draw_joint(chance(0.5) ? Joint::Kind::hinge : Joint::Kind::slider, random_.direction(), arm);
        if (joint.kind == Joint::Kind::hinge && chance(0.5))
            joint.about = splat(width / 2) + random_.direction() * (width / 40);

        Collider& freed = colliders[id];
        if (freed.motion == Motion{}) {
            freed.joint = joint;
            return;
        }
        Collider group{.transform = {.position = freed.transform.position}};
        if (joint.about) *joint.about -= freed.transform.position;
        freed.transform.position = {};
        freed.parent = ColliderId(colliders.size());
        if (chance(0.5)) {
            group.motion = std::exchange(freed.motion, {});
            freed.joint = joint;
        } else {
            if (joint.about) *joint.about += group.transform.position;
            group.joint = joint;
        }
        colliders.push_back(group);
    }

    Random random_;
};

}  // namespace carom
