#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {
namespace {

void list_partners(const SolverContext& context) {
    const std::span<const CachedContact> cached = context.cache.contacts;
    context.partners.reset(cached.size() + group_size);
    std::fill_n(&context.partners[cached.size()], group_size, no_index);
    context.workers.for_ranges(cached.size(), 8192, [&](std::size_t first, std::size_t end) {
        for (std::size_t at = first; at < end; ++at)
            context.partners[at] = cached[at].pair ? cached[at].other : no_index;
    });
}

}  // namespace

void ContactSolver::find_contacts(const Stage& stage, const ParticlesView& particles, const StepStatistics& statistics,
                                  ContactCache& cache, EventBuffers& event_buffers, const Workers& workers) {
    context_.reset();
    bodies_.size = 0;
    if (statistics.in_contact == 0 && cache.contacts.empty()) return;

    scratches_.resize(workers.count());
    const bool rolls = std::ranges::any_of(stage.laws, [](const ContactLaw& law) { return law.rolling_friction > 0; });
    const SolverContext& context = context_.emplace(
        SolverContext{stage, particles, statistics, cache, event_buffers, workers, scratches_, partners_, rolls});
    statuses_.reset(particles.size + group_size);
    std::fill_n(statuses_.data(), particles.size, 0);
    sweep_radii_.reset(particles.size + group_size);
    for (Buffer<double>& column : chord_velocities_) column.reset(particles.size + group_size);

    bodies_.select(context);
    tiles_.resize((bodies_.size + SolverTile::size - 1) / SolverTile::size);
    workers.for_ranges(bodies_.size, SolverTile::size, [&](std::size_t first, std::size_t end) {
        SolverTile& tile = tiles_[first / SolverTile::size];
        tile.first = std::uint32_t(first), tile.end = std::uint32_t(end);
        bodies_.find_pairs(context, tile);
    });
    scale_masses(context, bodies_, tiles_);
    list_partners(context);
    workers.for_each(tiles_.size(),
                     [&](std::size_t tile) { build_constraints(context, bodies_, tiles_[tile], motion()); });
}

void ContactSolver::solve() {
    if (!context_) return;
    const SolverContext& context = *context_;
    iterate(context, bodies_, tiles_);
    end_contacts(context, tiles_);
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) {
        cache_contacts(context, bodies_, tiles_[tile]);
        log_impacts(context, bodies_, tiles_[tile]);
        report_loads(context, bodies_, tiles_[tile]);
        store_motion(context, bodies_, tiles_[tile], motion());
    });
}

SolvedMotion ContactSolver::motion() const {
    if (bodies_.size == 0) return {this};
    const auto& [x, y, z] = chord_velocities_;
    return {this, statuses_.data(), {x.data(), y.data(), z.data()}, sweep_radii_.data()};
}

}  // namespace carom::engine
