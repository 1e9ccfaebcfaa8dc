#include "sim/src/toi/clump_flight.hpp"

#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/particles/free_rotation.hpp"

namespace carom::engine {

double longest_piece(const Stage& stage, const Vec3d& velocity, const Vec3d& spin, double arm_speed, double size) {
    // Gravity may bend a path further, since it bends those of all flying particles alike, and landings are refined.
    const double bending = length(stage.fall(0).initial_acceleration(velocity)) / tolerance::slop +
                           length(spin) * arm_speed / tolerance::piece_error;
    return min(tolerance::piece_turn / length(spin), sqrt(8 * size / bending));
}

void start_piece(const Stage& stage, ParticleState& state, ClumpFlight& clump, double longest) {
    longest = min(longest, longest_piece(stage, state.velocity, state.spin, clump.arm_speed(state.spin),
                                         clump.smallest_radius()));
    const double left = stage.duration - state.time, pieces = std::ceil(left / longest);
    state.until = pieces > 1 ? max(state.time + left / pieces, std::nextafter(state.time, infinity)) : stage.duration;

    const FreeFall fall = stage.fall(state.until - state.time);
    state.chord_velocity = fall.chord_velocity(state.velocity);
    state.acceleration = fall.acceleration(state.velocity);
    clump.aim(rotate_freely(*clump.shape, {clump.orientation, state.spin}, fall.duration).orientation, fall.duration);
}

void join_island(const Stage& stage, const Ball& ball, ParticleState& state, ClumpFlight& clump) {
    const FreeFall fall = stage.fall_from(state.time);
    const Rotation end = rotate_freely(*clump.shape, {clump.orientation, state.spin}, fall.duration);
    clump.aim(end.orientation, fall.duration);
    clump.orientation = end.orientation;
    state.spin = end.spin;
    state.chord_velocity = fall.chord_velocity(state.velocity);
    state.velocity = fall.final_velocity(state.velocity);
    state.acceleration = {};
    state.until = stage.duration;
    state.sweep_radius = ball.radius * (1 - tolerance::drift);
    state.motion = MotionState::in_island;
    state.joins_island = true;
}

Vec3d turn_clump(const Stage& stage, ParticleState& state, ClumpFlight& clump, double delay) {
    if (state.motion != MotionState::free) {
        clump.axes = clump.axes + clump.axes_rate * delay;
        return state.position + state.chord_velocity * delay;
    }
    const Rotation turned = rotate_freely(*clump.shape, {clump.orientation, state.spin}, delay);
    clump.orientation = turned.orientation;
    clump.axes = to_matrix(turned.orientation) * clump.scale;
    state.spin = turned.spin;
    return state.position + stage.fall(delay).move(state.velocity);
}

SphereStop first_stop(const Stage& stage, const FlyingSpheres& particle) {
    const auto& [ball, state, clump] = particle;
    const Chord whole = chord_of(stage, ball, state);
    if (clump == nullptr) return {first_stop(stage, whole)};

    SphereStop first{{whole.duration, whole.cast.at(1)}};
    if (is_trivially_clear(stage, cast_of(stage, state.position, whole.cast.move, ball.radius))) return first;
    // Each sphere is swept smaller in the same proportion as the bounding sphere.
    const double proportion = min(state.sweep_radius / ball.radius, 1.0);
    for (std::size_t index = 0; index < particle.size(); ++index) {
        const auto [offset, velocity, radius] = clump->sphere(index);
        const Cast cast =
            cast_of(stage, state.position + offset, whole.cast.move + velocity * whole.duration, radius * proportion);
        if (is_trivially_clear(stage, cast)) continue;
        const Stop stop = first_stop(stage, Chord{cast, whole.time, whole.duration, whole.mask});
        if (stop.delay < first.stop.delay) first = {stop, index};
    }
    if (!first.stop.hit) first.stop.position = state.position + state.chord_velocity * first.stop.delay;
    return first;
}

SphereTouch first_touch(const Stage& stage, const FlyingSpheres& a, const FlyingSpheres& b, double depth) {
    const double start = max(a.state.time, b.state.time);
    const Vec3d offset = stage.nearest_image(position_at(a.state, start) - position_at(b.state, start));
    const Vec3d velocity = a.state.chord_velocity - b.state.chord_velocity;
    const double span = min(a.state.until, b.state.until) - start;
    const auto comes_within = [&](const Vec3d& from, const Vec3d& along, double reach) {
        return length_squared(from) <= square(reach) || entry_time(from, along, reach) <= span;
    };

    SphereTouch first;
    if (!comes_within(offset, velocity, a.ball.radius + b.ball.radius)) return first;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const SphereChord one = a.sphere(i, start);
        if (!comes_within(offset + one.offset, velocity + one.velocity, one.radius + b.ball.radius)) continue;
        for (std::size_t j = 0; j < b.size(); ++j) {
            const SphereChord two = b.sphere(j, start);
            const Vec3d apart = offset + one.offset - two.offset;
            double reach = one.radius + two.radius;
            if (depth > 0) reach = max(min(reach, length(apart)) - depth * pair_size(one.radius, two.radius), 0.0);
            const double time = start + entry_time(apart, velocity + one.velocity - two.velocity, reach);
            if (time < first.time) first = {time, i, j};
        }
    }
    return first.time <= min(a.state.until, b.state.until) ? first : SphereTouch{};
}

}  // namespace carom::engine
