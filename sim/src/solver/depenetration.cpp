// Where a particle can go when the bed's chords close in on it.
#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {

Vec3d Bed::refuge(const Stage& stage, const Ball& ball, const Flight& flight, const Ball& presser,
                  const Flight& pressing) const {
    const auto image_of = [&](const Vec3d& point) {
        return flight.position + stage.nearest_image(point - flight.position);
    };
    const double left = stage.duration - flight.time, range = 3 * ball.radius + length(pressing.chord) * left;
    Vec3d place = flight.position + pressing.chord * left;
    std::vector<Orb> others;
    const auto note_member = [&](std::uint32_t /*query*/, std::uint32_t rank) {
        const std::uint32_t body = body_at_rank_[rank];
        if ((identities_[body].mask & ball.mask) == 0 || identities_[body].slot == presser.slot) return;
        const Vec3d end = image_of(members_[body].position + cast<double>(histories_[body].travel));
        // The solver has kept a member's own place free.
        if (identities_[body].slot == ball.slot) {
            place = end;
        } else {
            others.push_back({end, members_[body].radius + ball.radius});
        }
    };
    if (!empty()) {
        const GridQuery query{grid_.convert({flight.position, range}), ball.radius == 0};
        grid_.scan({&query, 1}, grid_.limits(), note_member);
    }
    others.push_back({image_of(position_at(pressing, stage.duration)), presser.radius + ball.radius});

    const Margins margins(stage, ball, flight.position);
    const NearSet walls = near_surfaces(stage, flight.position, flight.time, range, margins.slack, ball.mask);
    // Pushing further than is needed gets it out of a narrow wedge sooner.
    constexpr double overshoot = 1.8;
    Vec3d best = place;
    double least_depth = infinity;
    for (unsigned round = 0; round < 256; ++round) {
        for (const TaggedNearest& wall : walls) {
            const Vec3d foot = wall.foot(flight.position);
            const Vec3d velocity =
                stage.surface_velocity(stage.surfaces[wall.tag.collider], foot, wall.normal, flight.time);
            place += wall.normal * max(ball.radius - dot(place - foot - velocity * left, wall.normal), 0.0);
        }
        if (round > 0 && length(place - flight.position) > range - ball.radius)
            break;  // It knows nothing of what is there.
        double depth = 0;
        for (const Orb& other : others) depth = max(depth, other.radius - length(place - other.centre));
        if (depth < least_depth) best = place, least_depth = depth;
        if (depth <= tolerance::slop * pair_size(ball.radius, presser.radius)) break;
        for (const Orb& other : others) {
            const double distance = length(place - other.centre);
            if (distance < other.radius && distance > 0)
                place += (place - other.centre) * ((other.radius / distance - 1) * overshoot);
        }
    }
    return best;
}

}  // namespace carom::engine
