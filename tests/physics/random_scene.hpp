#pragma once

#include "carom/sim/random.hpp"
#include "physics/fixture.hpp"

namespace carom {

/// A small scene that a seed makes from a mix of features. Radii go from a micron to a metre, masses differ by up to
/// 10^5, and steps go from 0.1 ms to 0.1 s.
class RandomScene {
public:
    enum class Enclosure : std::uint8_t { box, sphere, drum, periodic, periodic_with_floor };

    explicit RandomScene(std::uint64_t seed) : random_(seed, Stream::launch, 0, 0) {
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
    }

    [[nodiscard]] World make(unsigned threads) const {
        World world(settings, {.threads = threads, .keep_events = false});
        world.add_colliders(colliders);
        for (const Fill& request : fills) fill(world, request);
        return world;
    }

    /// Whether a collider moves, and so may put energy in.
    [[nodiscard]] bool is_driven() const {
        return std::ranges::any_of(colliders, [](const Collider& collider) { return collider.motion != Motion{}; });
    }

    /// The steps in which a typical particle falls by about its own size. At least one.
    [[nodiscard]] std::size_t steps_in_a_fall() const { return std::size_t(std::ceil(fall_time() / settings.dt)); }

    /// Whether a position is inside the enclosure, as that stands in a world of this scene.
    [[nodiscard]] bool encloses(const World& world, const Vec3d& position) const {
        if (enclosure == Enclosure::periodic) return is_finite(position);
        const Vec3d own = apply(inverse(world.pose(0)), position);
        if (enclosure == Enclosure::periodic_with_floor) return own.y >= 0;
        if (enclosure == Enclosure::box) return max_norm(own) <= width / 2;
        if (enclosure == Enclosure::sphere) return length(own) <= 0.8 * width;
        return std::hypot(own.x, own.z) <= 0.7 * width && abs(own.y) <= width / 2;
    }

    double radius, width, speed;  ///< Of the typical particle, the enclosure and the start.
    double mass_ratio = 1;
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

    Random random_;
};

}  // namespace carom
