#include "sim/src/solver/contact_solver.hpp"

#include <atomic>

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

bool ContactSolver::select(const Stage& stage, const ParticlesView& particles, const StepStatistics& statistics,
                           ContactCache& cache, EventBuffers& event_buffers, const Workers& workers) {
    context_.reset();
    tiles_.clear();
    has_sleepers_ = statistics.asleep > 0;
    most_sleep_ = statistics.asleep > particles.size / 2;
    if (particles.size == 0 || (statistics.in_contact == 0 && cache.contacts.empty())) return true;

    scratches_.resize(workers.count());
    const bool rolls = std::ranges::any_of(stage.laws, [](const ContactLaw& law) { return law.rolling_friction > 0; });
    context_.emplace(SolverContext{stage, particles, statistics, cache, event_buffers, workers, scratches_, partners_,
                                   rolls, event_buffers.all()[0].keeps});
    return bodies_.select(*context_);
}

double ContactSolver::longest_stage() const {
    if (!context_) return infinity;
    const auto part_of = [&](std::size_t first, std::size_t end) {
        Extremes part;
        for (const BodyState& state : bodies_.states.all().subspan(first, end - first))
            part.include(state.radius, state.velocity);
        for (std::size_t body = first; body < end && context_->stage.has_clumps; ++body) {
            const std::uint32_t slot = bodies_.infos[body].slot;
            if (context_->particles.is_clump(slot)) part.include_clump(context_->particles, slot);
        }
        return part;
    };
    return reduce_ranges<Extremes>(bodies_.none, context_->workers, part_of)
        .longest_stage(context_->stage.gravity_size);
}

void ContactSolver::find_contacts() {
    if (!context_) return;
    const ParticlesView& particles = context_->particles;
    statuses_.reset(particles.size + group_size);
    for (std::size_t slot = 0; slot < particles.size; ++slot) statuses_[slot] = particles.status[slot] & status::asleep;
    are_clear_.reset(particles.size);
    sweep_radii_.reset(particles.size + group_size);
    for (Buffer<double>& column : chord_velocities_) column.reset(particles.size + group_size);
    if (context_->stage.has_clumps) orientations_.reset(particles.size);
    if (has_sleepers_) std::fill_n(sweep_radii_.data(), particles.size, 0.0);

    find_islands(*context_, bodies_, tiles_);
    if (context_->stage.has_clumps) load_clumps(*context_, bodies_, tiles_.all());
    if (!bodies_.joints.empty()) attach_joints(bodies_, tiles_.all());
    list_partners(*context_);
    for_tiles([&](SolverTile& tile) { build_constraints(*context_, bodies_, tile, motion()); });
}

bool ContactSolver::solve() {
    if (!context_) return true;
    iterate(*context_, bodies_, tiles_.all());
    const auto can_improve = [](const SolverTile& tile) {
        return tile.too_coarse && tile.sub_steps < tuning::most_sub_steps;
    };
    if (std::ranges::none_of(tiles_.all(), can_improve)) return true;
    for_tiles([&](const SolverTile& tile) { store_rates(*context_, bodies_, tile, true); });
    return false;
}

bool ContactSolver::has_missed_contacts() {
    if (!context_) return false;
    std::atomic<bool> missed = false;
    for_tiles([&](const SolverTile& tile) {
        if (has_missed_contact(*context_, bodies_, tile)) missed.store(true, std::memory_order_relaxed);
    });
    return missed;
}

std::vector<std::optional<JointMotion>> ContactSolver::joint_motions() const {
    std::vector<std::optional<JointMotion>> motions(context_ ? bodies_.joints.size() : 0);
    for (std::uint32_t joint = 0; joint < motions.size(); ++joint) {
        if (bodies_.moves_joint(joint)) motions[joint] = {bodies_.joints[joint].travel, bodies_.joints[joint].speed};
    }
    return motions;
}

void ContactSolver::commit() {
    if (!context_) return;
    const SolverContext& context = *context_;
    if (std::ranges::any_of(tiles_.all(), &SolverTile::too_coarse)) ++context.events().totals.capped;
    end_contacts(context, tiles_.all());
    for_tiles([&](const SolverTile& tile) {
        cache_contacts(context, bodies_, tile);
        log_impacts(context, bodies_, tile);
        report_loads(context, bodies_, tile);
        store_rates(context, bodies_, tile, false);
        time_stillness(context, bodies_, tile);
        store_motion(context, bodies_, tile, motion());
    });
}

SolvedMotion ContactSolver::motion() const {
    if (tiles_.size() == 0) return {this, has_sleepers_, most_sleep_};
    const auto& [x, y, z] = chord_velocities_;
    return {this,
            has_sleepers_,
            most_sleep_,
            statuses_.data(),
            {x.data(), y.data(), z.data()},
            sweep_radii_.data(),
            are_clear_.data(),
            orientations_.data()};
}

void ContactSolver::finish() {
    if (!context_) return;
    for (const SolverTile& tile : tiles_.all()) {
        for (const auto& [body, event, load] : tile.removals) {
            std::uint8_t& flags = context_->particles.status[bodies_.infos[body].slot];
            if (!bodies_.moves(body) || std::exchange(flags, status::gone) == status::gone) continue;
            context_->events().add(event);
            if (load) context_->events().add(*load);
        }
    }
    put_to_sleep(*context_, bodies_, tiles_.all());
}

}  // namespace carom::engine
