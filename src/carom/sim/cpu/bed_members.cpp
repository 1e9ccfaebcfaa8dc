// Which particles the solver takes.
#include "carom/sim/cpu/bed.hpp"
#include "carom/sim/flight/encounter.hpp"

namespace carom::engine {

/// Whether a particle that carried no load joins the bed: it touches another slowly or overlaps it, or it is near a
/// bedded one and another. Bedded ones keep their chords in flight, and could crush it.
bool Bed::joins(const Context& context, std::uint32_t rank, std::uint32_t* scratch) const {
    const auto& [stage, particles, bonds, journals, workers] = context;
    const std::uint32_t slot = grid_.items()[rank];
    const Ball ball = particles.ball_at(slot);
    const Vec3d position = particles.position_at(slot);
    unsigned neighbours = 0;
    bool near_bed = false;
    for (const std::uint32_t found : grid_.scan({grid_.orb(rank), ball.radius == 0}, everyone_, scratch)) {
        const std::uint32_t other = grid_.items()[found];
        const unsigned flags = particles.status[slot] | particles.status[other];
        if (other == slot || (ball.mask & particles.mask[other]) == 0) continue;
        // A bullet is left to its flight, since it would pass through the solver's sub-steps.
        const double shear = length(particles.velocity_at(slot) - particles.velocity_at(other)) * stage.duration;
        near_bed |= (flags & status::bedded) != 0 &&
                    shear <= tolerance::shear * pair_size(ball.radius, particles.radius[other]);
        if (++neighbours > 1 && near_bed) return true;
        if ((flags & (status::bedded | status::joining)) == 0) continue;

        const Vec3d offset = stage.nearest_image(position - particles.position_at(other));
        const double distance = length(offset);
        const double gap =
            (distance - ball.radius - particles.radius[other]) / pair_size(ball.radius, particles.radius[other]);
        if (gap < -tolerance::slop) return true;
        const Vec3d normal = offset / distance;
        const ContactLaw& law = stage.law(ball.material, particles.material[other]);
        const double parting = dot(particles.velocity_at(slot) - particles.velocity_at(other), normal);
        if (gap <= tolerance::pair_linger && abs(parting) <= resting_speed(stage, law, normal, true)) return true;
    }
    return false;
}

/// Sweeps cannot pass a great weight through a light grain, which then sinks into its load. So the deeper a grain is
/// squeezed, the more inertia it gets. Its weight stays, and with that every force at rest.
void Bed::brace_light_members(const Context& context, const Census& census) {
    const ParticlesView& particles = context.particles;
    inertias_.resize(census.heaviest > 200 * census.lightest ? slots_.size() : 0);
    context.workers.for_ranges(inertias_.size(), 512, [&](std::size_t first, std::size_t end) {
        std::uint32_t* scratch = scratch_[context.workers.current()].found.data();
        for (std::size_t body = first; body < end; ++body) {
            const std::uint32_t slot = slots_[body];
            const double radius = particles.radius[slot], mass = particles.mass[slot];
            const Vec3d position = particles.position_at(slot);
            double depth = 0;
            for (const std::uint32_t found :
                 grid_.scan({grid_.convert({position, radius}), radius == 0}, everyone_, scratch)) {
                const std::uint32_t other = grid_.items()[found];
                const double distance = length(context.stage.nearest_image(position - particles.position_at(other)));
                if (other == slot || (particles.mask[slot] & particles.mask[other]) == 0) continue;
                depth = max(depth,
                            (radius + particles.radius[other] - distance) / pair_size(radius, particles.radius[other]));
            }
            const double factor = square(square(square(square(depth / (6 * tolerance::slop)))));
            inertias_[body] = max(mass, min(mass * factor, census.heaviest / 10));
        }
    });
}

void Bed::choose_members(const Context& context) {
    const Stage& stage = context.stage;
    const ParticlesView& particles = context.particles;
    // Each sphere holds its particle whether that goes on or is stopped.

    const auto orb_of = [&](std::size_t slot) {
        const Vec3d half = particles.velocity_at(slot) * (stage.duration / 2);
        const double radius = particles.radius[slot];
        return Orb{particles.position_at(slot) + half, radius * (1 + tolerance::lookout) + length(half), radius == 0};
    };
    grid_.build({particles.id, particles.size}, orb_of, stage.periodic, 1, context.workers);
    everyone_ = grid_.limits();

    scratch_.resize(context.workers.count());
    for (Scratch& scratch : scratch_) scratch.found.reset(particles.size + group_size);
    body_of_.reset(particles.size);
    constexpr std::size_t chunk = 512;
    std::vector<std::uint32_t> starts(particles.size / chunk + 2);
    context.workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        std::uint32_t* scratch = scratch_[context.workers.current()].found.data();
        std::uint32_t count = 0;
        for (auto rank = std::uint32_t(first); rank < end; ++rank) {
            const std::uint32_t slot = grid_.items()[rank];
            const bool member = (particles.status[slot] & status::bedded) != 0 || joins(context, rank, scratch);
            body_of_[slot] = member ? count++ : no_index;
        }
        starts[first / chunk + 1] = count;
    });
    for (std::size_t range = 1; range < starts.size(); ++range) starts[range] += starts[range - 1];

    slots_.resize(starts.back());
    context.workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        for (const std::uint32_t slot : grid_.items().subspan(first, end - first)) {
            if (body_of_[slot] != no_index) slots_[body_of_[slot] += starts[first / chunk]] = slot;
        }
    });
}

}  // namespace carom::engine
