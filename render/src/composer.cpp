#include "carom/render/composer.hpp"

#include <algorithm>
#include <utility>

#include "render/src/marks.hpp"
#include "render/src/painting.hpp"

namespace carom::render {
namespace {

double usual_speed(const Instant& first, const Bounds& view_bounds) {
    const Vec3d& gravity = first.scenery->settings.gravity;
    // The speed after a fall through a quarter of the view's height.
    double speed = sqrt(abs(dot(gravity, view_bounds.size())) / 2);
    for (const Emitter& emitter : first.scenery->emitters) speed = max(speed, emitter.speed);
    return speed;
}

PackedTurn turned(const PackedTurn& turn, const Vec3d& rotation) {
    const Quatd before{double(turn[0]), double(turn[1]), double(turn[2]), double(turn[3])};
    return packed_turn(from_rotation_vector(rotation) * before);
}

/// Whether two particles are so nearly in one place that they would only flicker.
bool coincide(const Particle& a, const Particle& b) {
    constexpr double tolerance = 1e-3;
    return length(a.position - b.position) <= tolerance * b.radius &&
           (!b.clump || length((conjugate(a.orientation) * b.orientation).vector()) <= tolerance);
}

/// Whether the scene gives a colour to a particle table, or to a material that particles or emitters have.
bool colours_its_particles(const Look& look, const Instant& first) {
    const auto coloured = [](const Paint& paint) { return paint.colour.has_value(); };
    const auto of_coloured_material = [&](const Particle& particle) {
        return coloured(paint_of(look.materials, particle.material.value_or(0)));
    };
    return std::ranges::any_of(look.named_sets, coloured) ||
           std::ranges::any_of(first.particles, of_coloured_material) ||
           std::ranges::any_of(first.scenery->emitters, of_coloured_material, &Emitter::particle);
}

}  // namespace

Composer::Composer(const Instant& first, const Scene& scene, const Bounds& particle_bounds)
    : collider_models_(first, scene.look, particle_bounds),
      colouring_(scene, usual_speed(first, collider_models_.view_bounds())),
      last_time_(first.time) {}

std::shared_ptr<const Frame> Composer::compose(const Instant& instant, const Style& style, const Vec3d& origin,
                                               std::span<const Particle> ghosts, std::span<const Clump> ghost_clumps) {
    const auto frame = std::make_shared<Frame>(Frame{.origin = origin});
    const auto ball_for = [&](const Particle& particle, Rgba colour) {
        return Ball{.centre = frame->local(particle.position),
                    .radius = float(particle.radius),
                    .colour = colour,
                    .id = particle.id};
    };
    frame->balls.reserve(instant.particles.size() + ghosts.size());
    for (const Particle& particle : instant.particles) frame->balls.push_back(ball_for(particle, {}));
    turn_balls(instant, frame->balls);
    frame->legend = colouring_.paint(instant, style.colour_by, frame->balls);
    frame->has_translucent_balls = colouring_.apply_opacity(instant, frame->balls) || !ghosts.empty();

    collider_models_.place(instant, style, *frame);
    paint_maps(instant, style, *frame);
    mark_emitters_and_cell(instant, view_bounds(), style.background, *frame);
    mark_trails(instant, *frame);
    if (style.impacts) mark_impacts(instant, view_bounds(), *frame);
    if (style.forces) {
        frame->legend = {.title = "Contact force (N)", .high = mark_forces(instant, *frame)};
        for (Ball& ball : frame->balls) ball.colour.colour = palette::muted;
    }

    // Up to here, each particle has had one ball, at its own index.
    clump_models_.define(instant.scenery->settings.clumps);
    frame->clump_extents = clump_models_.extents();
    if (!frame->clump_extents.empty()) {
        for (auto particle = instant.particles.begin(); const Ball& ball : std::exchange(frame->balls, {}))
            clump_models_.add(*particle++, ball, style, *frame);
    }

    if (!ghosts.empty()) ghost_models_.define(ghost_clumps);
    for (const Particle& ghost : ghosts) {
        const Particle* twin = find_particle(instant.particles, ghost.id);
        if (twin != nullptr && coincide(*twin, ghost)) continue;
        ghost_models_.add(ghost, ball_for(ghost, with_opacity(palette::ghost, 0.5)), style, *frame);
    }

    last_time_ = instant.time;
    last_frame_ = frame;
    return frame;
}

// The simulation stores no orientation for a ball, so each is rotated by its spin from where the last frame had it.
void Composer::turn_balls(const Instant& instant, std::span<Ball> balls) const {
    auto last = last_frame_->balls.begin();
    const auto end = last_frame_->balls.end();
    for (std::size_t index = 0; index < balls.size(); ++index) {
        Ball& ball = balls[index];
        while (last != end && last->id < ball.id) ++last;
        if (last != end && last->id == ball.id && last->turn != PackedTurn{}) ball.turn = last->turn;
        const Vec3d rotation = instant.particles[index].spin * (instant.time - last_time_);
        if (rotation != Vec3d{}) ball.turn = turned(ball.turn, rotation);
    }
}

Style style_for(const Look& look, const Instant& first) {
    const bool few = first.particles.size() <= 16 && first.scenery->emitters.empty();
    return {
        .colour_by = look.colour_by.value_or(colours_its_particles(look, first) ? ColourBy::material : ColourBy::speed),
        .map = look.map.value_or(Style{}.map),
        .background = look.background.value_or(palette::background),
        .trails = look.trails.value_or(few ? 360 * first.scenery->settings.dt : 0)};
}

Camera camera_for(const Look& look, const Bounds& view_bounds, Size size) {
    if (look.camera) return Camera::from(*look.camera, look.z_up);

    // A flat scene is best seen from nearly face on.
    Camera camera{.z_up = look.z_up};
    const Vec3d extent = view_bounds.size();
    const double height = dot(extent, camera.up()), depth = look.z_up ? extent.y : extent.z;
    if (height < 0.2 * min(extent.x, depth)) camera.pitch = 42;
    if (depth < 0.25 * min(extent.x, height)) camera.yaw = 15, camera.pitch = 12;
    if (extent.x < 0.25 * min(depth, height)) camera.yaw = 75, camera.pitch = 12;
    camera.frame(view_bounds, size);
    return camera;
}

}  // namespace carom::render
