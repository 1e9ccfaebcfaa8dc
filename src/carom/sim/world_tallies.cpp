// A world's sums: over the contacts of its gauged colliders, and over the particles in a region.
#include <utility>

#include "carom/sim/tally/survey.hpp"
#include "carom/sim/world_state.hpp"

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
    return state_->books.tally(id);
}

std::vector<TriangleTally> World::triangle_tallies(ColliderId id) const {
    state_->check_collider_id(id);
    return state_->books.triangle_tallies(id, state_->colliders[id].shape);
}

Survey World::survey(const std::optional<Bounds>& box) const {
    const State& state = *state_;
    const ParticlesView particles = state.particles.peek();
    const Books& books = state.books;
    const Bounds within = box.value_or(Bounds{splat(-infinity), splat(infinity)});
    std::mutex lock;
    std::array<Fixed, 8> total{};
    state.workers.for_ranges(particles.size, 8 * longest_survey, [&](std::size_t first, std::size_t end) {
        std::array<Fixed, 8> sums{};
        for (; first < end; first += longest_survey) {
            const auto survey = [&](auto simd) {
                return survey_slots<simd()>(particles, first, std::min(end, first + longest_survey), within,
                                            state.settings.gravity, books.per_mass());
            };
            add_times(sums, with_simd(survey), 1);
        }
        const std::scoped_lock guard(lock);
        add_times(total, sums, 1);
    });
    const auto at = [&](std::size_t place) { return total[place].value() * books.accounts().mass_unit; };
    return {total[0].value(), at(1), at(2) / surveyed_density, {at(3), at(4), at(5)}, at(6), at(7)};
}

}  // namespace carom
