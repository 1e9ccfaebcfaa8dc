// A world's sums: over the contacts of its gauged colliders, and over the particles in a region.
#include <algorithm>
#include <cassert>
#include <utility>

#include "sim/src/measure/survey.hpp"
#include "sim/src/world/state.hpp"

namespace carom {

void World::State::suit_books() {
    if (!std::exchange(books_stale, false)) return;
    books.suit(colliders);
    workspace.sleepers = {};
}

void World::State::open_books() {
    if (books.empty()) return;
    for (Journal& journal : workspace.journals.all()) journal.clerk.open(books, particles, workspace.books_lock);
}

bool World::State::weighs_wakeful_sleepers() const {
    return scenery.weighs() && settings.gravity != Vec3d{} &&
           (has_lifetimes || !scenery.hierarchy().carriers().empty());
}

void World::State::settle_books(std::uint64_t step_count) {
    if (books.empty()) return;
    std::vector<Doze> dozes;
    for (Journal& journal : workspace.journals.all()) journal.clerk.settle(dozes);
    if (!scenery.weighs() || (workspace.sleepers.empty() && !has_sleepers())) return;
    StageStore& last = workspace.stages[0];
    scenery.trace(settings, time_at(steps - 1), time_at(steps), settings.dt, last);
    workspace.sleepers.charge(last.stage, step_count, particles.peek(), std::move(dozes), books);
}

Tally World::tally(ColliderId id) const {
    state_->check_collider_id(id);
    const ExactTally* sums = state_->books.find(id);
    return sums != nullptr ? sums->rounded() : Tally{};
}

ExactTally World::exact_tally(std::span<const ColliderId> ids) const {
    ExactTally total;
    for (const ColliderId id : ids) {
        state_->check_collider_id(id);
        if (const ExactTally* sums = state_->books.find(id)) total += *sums;
    }
    return total;
}

std::vector<ColliderId> World::tallied_among(std::span<const ColliderId> ids) const {
    assert(std::ranges::is_sorted(ids));
    if (!ids.empty()) state_->check_collider_id(ids.back());
    return state_->books.entered_among(ids);
}

std::vector<TriangleTally> World::triangle_tallies(ColliderId id) const {
    state_->check_collider_id(id);
    return state_->books.triangle_tallies(id, state_->colliders[id].shape);
}

Survey World::survey(const std::optional<Bounds>& box) const {
    const State& state = *state_;
    const ParticlesView particles = state.particles.peek();
    const Bounds within = box.value_or(Bounds{splat(-infinity), splat(infinity)});
    std::mutex lock;
    SurveySums total{};
    // Even parts keep each thread to the particles that it has just moved.
    const std::size_t groups = particles.size / (std::size_t{state.workers.count()} * group_size) + 1;
    const std::size_t part = std::clamp<std::size_t>(groups * group_size, 1024, 16'384);
    state.workers.for_ranges(particles.size, part, [&](std::size_t first, std::size_t end) {
        const SurveySums sums = with_simd(
            [&](auto simd) { return survey_slots<simd()>(particles, first, end, within, state.settings.gravity); });
        const std::scoped_lock guard(lock);
        for (std::size_t place = 0; place < total.size(); ++place) total[place] += sums[place];
    });
    const auto at = [&](std::size_t place) { return total[place].value(); };
    return {at(0), at(1), at(2), {at(3), at(4), at(5)}, at(6), at(7)};
}

}  // namespace carom
