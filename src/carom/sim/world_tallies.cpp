// A world's sums: over the contacts of its gauged colliders, and over the particles in a region.
#include <utility>

#include "carom/math/geometry.hpp"
#include "carom/sim/world_state.hpp"

namespace carom {

void World::State::open_books() {
    if (std::exchange(books_stale, false)) {
        books.suit(colliders);
        workspace.sleepers = {};
    }
    if (books.empty()) return;
    for (Journal& journal : workspace.journals.all()) journal.clerk.open(books, particles, workspace.books_lock);
}

bool World::State::weighs_wakeful_sleepers() const {
    return !books.empty() && settings.gravity != Vec3d{} && (has_lifetimes || !scenery.hierarchy().carriers().empty());
}

void World::State::settle_books(std::uint64_t step_count) {
    if (books.empty()) return;
    std::vector<Doze> dozes;
    for (Journal& journal : workspace.journals.all()) journal.clerk.settle(dozes);
    if (workspace.sleepers.empty() && Sleepers::count(particles.view()) == 0) return;
    StageStore& last = workspace.stages[0];
    scenery.trace(settings, time_at(steps - 1), time_at(steps), settings.dt, last);
    if (last.stage.weighs) workspace.sleepers.charge(last.stage, step_count, particles.view(), std::move(dozes), books);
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
    const ParticlesView particles = state.particles.view();
    const Books& books = state.books;
    // A volume is summed as the mass of as much water, which keeps it near the unit of mass.
    constexpr double water = 1024;
    std::mutex lock;
    std::array<Fixed, 8> total{};
    state.workers.for_ranges(particles.size, 8192, [&](std::size_t first, std::size_t end) {
        std::array<Fixed, 8> sums{};
        for (std::size_t slot = first; slot < end; ++slot) {
            const Vec3d position = particles.position_at(slot);
            if (box && !box->contains(position)) continue;
            const Vec3d velocity = particles.velocity_at(slot);
            const double mass = particles.mass[slot], radius = particles.radius[slot];
            double motion = length_squared(velocity);
            if (radius > 0) {
                motion += 0.4 * length_squared(particles.spin_at(slot) * radius);
                sums[2] += books.massive(water * ball_volume(radius));
            }
            ++sums[0].whole;
            sums[1] += books.massive(mass);
            for (int axis = 0; axis < 3; ++axis) sums[3 + axis] += books.massive(mass * velocity[axis]);
            sums[6] += books.massive(mass * motion / 2);
            sums[7] += books.massive(-mass * dot(state.settings.gravity, position));
        }
        const std::scoped_lock guard(lock);
        add_times(total, sums, 1);
    });
    const auto at = [&](std::size_t place) { return total[place].value() * books.accounts().mass_unit; };
    return {total[0].value(), at(1), at(2) / water, {at(3), at(4), at(5)}, at(6), at(7)};
}

}  // namespace carom
