#include "carom/sim/tally/sleepers.hpp"

#include <algorithm>
#include <cmath>

#include "carom/sim/flight/departure.hpp"

namespace carom::engine {
namespace {

bool sleeps(std::uint8_t flags) { return (flags & status::asleep) != 0; }

void charge_steps(const Tag& tag, const Sums& rate, std::int64_t steps, Books& books) {
    const Books::Page& page = books.page(tag.collider);
    if (page.gauges.load) add_times(books.sums(page.account), rate, steps);
    if (TriangleSums* triangle = books.triangle(tag))
        (*triangle)[triangle_entry::push] += rate[entry::push].times(steps);
}

Sums sums_of(const Load& load, const Books& books) {
    Sums sums{};
    books.tariff().enter_impulse(load, adding_to(sums));
    return sums;
}

}  // namespace

std::size_t Sleepers::count(const ParticlesView& particles) {
    return std::size_t(std::ranges::count_if(std::span(particles.status, particles.size), sleeps));
}

void Sleepers::charge(const Stage& last, std::uint64_t steps, const ParticlesView& particles, std::vector<Doze> dozes,
                      Books& books) {
    std::vector<std::uint32_t> fresh;
    if (!dozes.empty() || count(particles) != sleepers_.size()) fresh = review(particles, dozes, books);
    for (const auto& [tag, rate] : rates_) charge_steps(tag, rate, std::int64_t(steps), books);

    std::ranges::sort(dozes, {}, &Doze::particle);
    for (const std::uint32_t slot : fresh) {
        const Ball ball = particles.ball_at(slot);
        // The step in which it fell asleep has been paid for by its flight.
        const auto doze = std::ranges::lower_bound(dozes, ball.id, {}, &Doze::particle);
        const bool dozed = doze != dozes.end() && doze->particle == ball.id;
        const auto slept =
            dozed ? std::max(std::llround((last.start - doze->time) / last.dt), 0LL) : std::int64_t(steps);

        Sleeper& sleeper = sleepers_.emplace_back(Sleeper{ball.id});
        visit_loads(last, ball, standing(last, particles, slot), [&](const Load& load, double /*duration*/) {
            sleeper.loads.push_back(load);
            change_rate(load, 1, books);
            charge_steps(load.tag, sums_of(load, books), slept, books);
        });
    }
}

std::vector<std::uint32_t> Sleepers::review(const ParticlesView& particles, std::span<const Doze> dozes,
                                            const Books& books) {
    const auto mark = [&](ParticleId id) {
        if (id >= marks_.size()) marks_.resize(std::size_t{id} + 1);
        return marks_[id];
    };
    std::vector<std::uint32_t> slots;
    for (std::uint32_t slot = 0; slot < particles.size; ++slot) {
        if (sleeps(particles.status[slot])) slots.push_back(slot), mark(particles.id[slot]) = true;
    }
    for (const Doze& doze : dozes) mark(doze.particle) = false;
    std::erase_if(sleepers_, [&](const Sleeper& sleeper) {
        if (marks_[sleeper.id]) return false;
        for (const Load& load : sleeper.loads) change_rate(load, -1, books);
        return true;
    });

    for (const std::uint32_t slot : slots) marks_[particles.id[slot]] = false;
    for (const Sleeper& sleeper : sleepers_) marks_[sleeper.id] = true;
    std::erase_if(slots, [&](std::uint32_t slot) { return bool(marks_[particles.id[slot]]); });
    for (const Sleeper& sleeper : sleepers_) marks_[sleeper.id] = false;
    return slots;
}

void Sleepers::change_rate(const Load& load, std::int64_t factor, const Books& books) {
    const bool mapped = books.page(load.tag.collider).gauges.map;
    const auto rate = rates_.try_emplace(mapped ? load.tag : Tag{load.tag.collider}).first;
    add_times(rate->second, sums_of(load, books), factor);
    if (rate->second == Sums{}) rates_.erase(rate);
}

}  // namespace carom::engine
