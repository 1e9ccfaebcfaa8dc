#pragma once

#include <gmock/gmock.h>

#include "carom/carom.hpp"
#include "carom/math/geometry.hpp"
#include "support/near.hpp"
#include "support/overlap.hpp"

namespace carom {

inline constexpr double g = 9.81;
inline const Material elastic{.restitution = 1, .friction = 0};
inline const Material sand{.restitution = 0.2, .friction = 0.6};
inline const Collider ground{.shape = shape::Plane{}};

inline WorldSettings in_space(const Material& material = elastic, double dt = 1.0 / 240) {
    return {.dt = dt, .gravity = {}, .materials = {material}};
}

inline WorldSettings on_earth(const Material& material = sand) { return {.materials = {material}}; }

inline Collider plane_at(const Vec3d& point, const Vec3d& normal, const Motion& motion = {}) {
    return {.shape = shape::Plane{normal}, .transform = {.position = point}, .motion = motion};
}

/// A level square of `2 tiles^2` triangles, centred on the origin.
inline shape::Surface tiled_square(double side, std::uint32_t tiles) {
    Mesh mesh;
    for (std::uint32_t row = 0; row <= tiles; ++row) {
        for (std::uint32_t column = 0; column <= tiles; ++column) {
            const auto corner = std::uint32_t(mesh.vertices.size()), next = corner + tiles + 1;
            mesh.vertices.push_back(Vec3d{double(column) / tiles - 0.5, 0, double(row) / tiles - 0.5} * side);
            if (row == tiles || column == tiles) continue;
            mesh.triangles.push_back({corner, next, corner + 1});
            mesh.triangles.push_back({corner + 1, next, next + 1});
        }
    }
    return {std::make_shared<const Mesh>(std::move(mesh))};
}

/// Of motion, spin and height.
inline double energy_of(const World& world) {
    double sum = 0;
    for (const Particle& p : world.particles()) {
        const double squares = length_squared(p.velocity) + 0.4 * length_squared(p.spin * p.radius);
        sum += p.mass * (squares / 2 - dot(world.settings().gravity, p.position));
    }
    return sum;
}

inline Vec3d momentum_of(const World& world) {
    Vec3d sum{};
    for (const Particle& p : world.particles()) sum += p.velocity * p.mass;
    return sum;
}

/// A world that keeps all its events.
class Lab : public World {
public:
    Lab(const WorldSettings& settings, std::vector<Collider> colliders, const std::vector<Particle>& particles = {})
        : World(settings, {.threads = 1}) {
        add_colliders(std::move(colliders));
        add_particles(particles);
    }

    void run(double seconds) {
        step(std::uint64_t(std::llround(seconds / settings().dt)));
        log_.insert(log_.end(), events().begin(), events().end());
    }

    /// For runs with more events than are worth keeping.
    void run_unlogged(double seconds) {
        set_execution({.threads = 1, .keep_events = false});
        run(seconds);
        set_execution({.threads = 1});
    }

    [[nodiscard]] std::vector<Event> log(EventKind kind = EventKind::impact) const {
        std::vector<Event> chosen;
        std::ranges::copy_if(log_, std::back_inserter(chosen), [&](const Event& event) { return event.kind == kind; });
        return chosen;
    }

    [[nodiscard]] double energy() const { return energy_of(*this); }
    [[nodiscard]] Vec3d momentum() const { return momentum_of(*this); }

    [[nodiscard]] double top_speed() const {
        double top = 0;
        for (const Particle& p : particles()) top = max(top, length(p.velocity));
        return top;
    }

private:
    std::vector<Event> log_;
};

}  // namespace carom
