#include "sim/src/measure/sleeping_loads.hpp"

#include <algorithm>
#include <cmath>

#include "sim/src/contact/stage_ends.hpp"

namespace carom::engine {
namespace {

bool sleeps(std::uint8_t flags) { return (flags & status::asleep) != 0; }

void charge_load(const Load& load, std::uint64_t steps, Books& books) {
    const Page& page = books.layout()->pages[load.tag.collider];
    const auto charged = [&](double amount) { return (Fixed{} += amount).times(steps); };
    if (page.gauges.load)
        enter_impulse(load,
                      [&](std::size_t place, double amount) { books.sums(page.account)[place] += charged(amount); });
    if (page.has_map()) books.map().add(page.triangle(load.tag.feature), triangle_entry::push, charged(load.push));
}

}  // namespace

std::size_t Sleepers::count(const ParticlesView& particles) {
    // A run is counted in a byte, so that a vector instruction takes 16. This is the most of those that a byte holds.
    constexpr std::size_t run = 240;
    std::size_t count = 0;
    for (std::size_t first = 0; first < particles.size; first += run) {
        std::uint8_t some = 0;
        for (const std::uint8_t flags : std::span(particles.status + first, std::min(run, particles.size - first)))
            some += std::uint8_t(sleeps(flags));
        count += some;
    }
    return count;
}

void Sleepers::charge(const Stage& last, std::uint64_t steps, const ParticlesView& particles, std::vector<Doze> dozes,
                      Books& books) {
    std::vector<std::uint32_t> fresh;
    if (!dozes.empty() || count(particles) != sleepers_.size()) fresh = review(particles, dozes, books);
    for (const auto& [account, rate] : loads_) {
        ExactTally& sums = books.sums(account);
        for (std::size_t place = entry::impulse; place <= entry::push; ++place) sums[place] += rate[place].times(steps);
    }
    for (const auto& [triangle, rate] : pushes_) books.map().add(triangle, triangle_entry::push, rate.times(steps));

    std::ranges::sort(dozes, {}, &Doze::particle);
    for (const std::uint32_t slot : fresh) {
        const Ball ball = particles.ball_at(slot);
        // The step in which it fell asleep has been paid for by its flight.
        const auto doze = std::ranges::lower_bound(dozes, ball.id, {}, &Doze::particle);
        const bool dozed = doze != dozes.end() && doze->particle == ball.id;
        const auto slept =
            dozed ? std::uint64_t(std::max(std::llround((last.start - doze->time) / last.dt), 0LL)) : steps;

        Sleeper& sleeper = sleepers_.emplace_back(Sleeper{ball.id});
        visit_loads(last, ball, standing(last, particles, slot), [&](const Load& load, double /*duration*/) {
            sleeper.loads.push_back(load);
            change_rate(load, 1, books);
            charge_load(load, slept, books);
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

void Sleepers::change_rate(const Load& load, double sign, const Books& books) {
    const Page& page = books.layout()->pages[load.tag.collider];
    if (page.gauges.load) {
        ExactTally& rate = loads_[page.account];
        enter_impulse(load, [&](std::size_t place, double amount) { rate[place] += sign * amount; });
        if (rate == ExactTally{}) loads_.erase(page.account);
    }
    if (!page.has_map()) return;
    const std::uint32_t triangle = page.triangle(load.tag.feature);
    pushes_[triangle] += sign * load.push;
    if (pushes_[triangle].is_zero()) pushes_.erase(triangle);
}

}  // namespace carom::engine
