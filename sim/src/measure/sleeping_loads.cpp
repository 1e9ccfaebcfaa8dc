#include "sim/src/measure/sleeping_loads.hpp"

#include <algorithm>
#include <cmath>

#include "sim/src/contact/stage_ends.hpp"

namespace carom::engine {
namespace {

bool sleeps(std::uint8_t flags) { return (flags & status::asleep) != 0; }

void add_load(const Load& load, std::uint64_t steps, Tallies& tallies) {
    const TallyLocation& location = tallies.layout()->locations[load.tag.collider];
    const auto over_steps = [&](double amount) { return (ExactSum{} += amount).times(steps); };
    const auto add = [&](std::size_t place, double amount) {
        tallies.sums(load.tag.collider)[place] += over_steps(amount);
    };
    if (location.gauges.load) add_impulse_terms(load, add);
    if (location.has_map())
        tallies.map().add(location.triangle(load.tag.feature), triangle_entry::push, over_steps(load.push));
}

}  // namespace

std::size_t SleepingLoads::count(const ParticlesView& particles) {
    // Counting in a byte lets one SIMD instruction take 16 particles. This is the largest multiple of 16 in a byte.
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

void SleepingLoads::add_steps(const Stage& last, std::uint64_t steps, const ParticlesView& particles,
                              std::vector<SleepStart> sleep_starts, Tallies& tallies) {
    std::vector<std::uint32_t> fresh;
    if (!sleep_starts.empty() || count(particles) != sleepers_.size())
        fresh = drop_woken(particles, sleep_starts, tallies);
    add_rates([&](const ExactSum& rate) { return rate.times(steps); }, tallies);

    std::ranges::sort(sleep_starts, {}, &SleepStart::particle);
    for (const std::uint32_t slot : fresh) {
        const Ball ball = particles.ball_at(slot);
        // The particle itself has reported its loads for the step in which it fell asleep.
        const auto start = std::ranges::lower_bound(sleep_starts, ball.id, {}, &SleepStart::particle);
        std::uint64_t slept = steps;
        if (start != sleep_starts.end() && start->particle == ball.id)
            slept = std::uint64_t(std::max(std::llround((last.start - start->time) / last.dt), 0LL));

        add_sleeper(ball.id, of_lone(last, particles, slot), tallies);
        for (const Load& load : sleepers_.back().loads) add_load(load, slept, tallies);
    }
}

std::vector<Load> SleepingLoads::of_lone(const Stage& stage, const ParticlesView& particles, std::size_t slot) {
    std::vector<Load> loads;
    visit_loads(stage, particles.ball_at(slot), stored_state(stage, particles, slot),
                [&](const Load& load, double /*duration*/) { loads.push_back(load); });
    return loads;
}

void SleepingLoads::add_sleeper(ParticleId id, std::vector<Load> loads, const Tallies& tallies) {
    for (const Load& load : loads) change_rate(load, 1, tallies);
    sleepers_.push_back({id, std::move(loads)});
}

void SleepingLoads::add_fraction(double fraction, Tallies& tallies) const {
    add_rates([&](const ExactSum& rate) { return ExactSum{} += rate.value() * fraction; }, tallies);
}

template <typename Scale>
void SleepingLoads::add_rates(const Scale& scale, Tallies& tallies) const {
    for (const auto& [collider, rate] : loads_) {
        ExactTally& sums = tallies.sums(collider);
        for (std::size_t place = entry::impulse; place <= entry::push; ++place) sums[place] += scale(rate[place]);
    }
    for (const auto& [triangle, rate] : pushes_) tallies.map().add(triangle, triangle_entry::push, scale(rate));
}

std::vector<std::uint32_t> SleepingLoads::drop_woken(const ParticlesView& particles,
                                                     std::span<const SleepStart> sleep_starts, const Tallies& tallies) {
    const auto mark = [&](ParticleId id) {
        if (id >= marks_.size()) marks_.resize(std::size_t{id} + 1);
        return marks_[id];
    };
    std::vector<std::uint32_t> slots;
    for (std::uint32_t slot = 0; slot < particles.size; ++slot) {
        if (sleeps(particles.status[slot])) slots.push_back(slot), mark(particles.id[slot]) = true;
    }
    // One that has just fallen asleep has been awake, and its listed loads may be out of date.
    for (const SleepStart& sleep_start : sleep_starts) mark(sleep_start.particle) = false;
    std::erase_if(sleepers_, [&](const Sleeper& sleeper) {
        if (marks_[sleeper.id]) return false;
        for (const Load& load : sleeper.loads) change_rate(load, -1, tallies);
        return true;
    });

    for (const std::uint32_t slot : slots) marks_[particles.id[slot]] = false;
    for (const Sleeper& sleeper : sleepers_) marks_[sleeper.id] = true;
    std::erase_if(slots, [&](std::uint32_t slot) { return bool(marks_[particles.id[slot]]); });
    for (const Sleeper& sleeper : sleepers_) marks_[sleeper.id] = false;
    return slots;
}

void SleepingLoads::change_rate(const Load& load, double sign, const Tallies& tallies) {
    const TallyLocation& location = tallies.layout()->locations[load.tag.collider];
    if (location.gauges.load) {
        ExactTally& rate = loads_[load.tag.collider];
        add_impulse_terms(load, [&](std::size_t place, double amount) { rate[place] += sign * amount; });
        if (rate == ExactTally{}) loads_.erase(load.tag.collider);
    }
    if (!location.has_map()) return;
    const std::uint32_t triangle = location.triangle(load.tag.feature);
    pushes_[triangle] += sign * load.push;
    if (pushes_[triangle].is_zero()) pushes_.erase(triangle);
}

}  // namespace carom::engine
