#include "sim/src/ballistic/cuda/back_end.hpp"

#include <fmt/core.h>

#include "carom/sim/error.hpp"

namespace carom::engine::cuda {

void BackEnd::load(const CollisionWorld& collision_world, Particles& particles, const Workers& workers) {
    colliders_.update(*executor_, collision_world, workers);
    particles_.upload(particles);
}

void BackEnd::step(std::span<const StageStore> steps, const RemovalRules& removal, Particles& particles,
                   EventBuffer& buffer, Tallies& tallies, const Workers& workers) {
    has_sleepers_ = false;
    if (particles.size() == 0) return;
    BallisticJob job{};
    job.particles = particles_.view();
    job.removal = removal;
    job.tallies = tallies_.open(*executor_, tallies);
    colliders_.send(*executor_, steps, job);

    const Counters counted = launch(job, buffer.keeps, workers);
    has_sleepers_ = counted.sleepers > 0;
    buffer.totals += counted.totals;
    events_.append_to(*executor_, buffer.events, counted.events);
    sleep_starts_.append_to(*executor_, buffer.accumulator.sleep_starts(), counted.sleep_starts);
    tallies_.collect(*executor_, tallies);
    particles_.close_gaps(counted.totals.removed());
    particles.changed_on_device(particles_.view().size);
}

Counters BackEnd::launch(BallisticJob& job, bool keep_events, const Workers& workers) {
    const bool gauged = job.tallies.sums != nullptr;
    if (keep_events || gauged) particles_.save();
    job.counters = counters_.reserve(*executor_, 1);
    Counters counted{.totals = {}, .events = keep_events ? 1U : 0U};
    while (true) {
        job.events = {events_.reserve(*executor_, counted.events), keep_events ? events_.capacity() : 0,
                      &job.counters->events};
        job.sleep_starts = {sleep_starts_.reserve(*executor_, counted.sleep_starts), sleep_starts_.capacity(),
                            &job.counters->sleep_starts};
        executor_->clear(job.counters, sizeof(Counters));
        executor_->launch(job, workers);
        counted = executor_->read(job.counters);

        if (counted.runaways > 0) refuse_contacts(counted.runaway);
        check_event_count(counted.events);
        if (counted.events <= events_.capacity() && counted.sleep_starts <= sleep_starts_.capacity()) return counted;
        particles_.restore();
        tallies_.discard(*executor_);
    }
}

std::shared_ptr<BackEnd> open_back_end(Device device) {
    if (device == Device::cpu) return nullptr;
    return std::make_shared<BackEnd>(device == Device::cuda ? open_gpu() : std::make_unique<Emulator>());
}

}  // namespace carom::engine::cuda

carom::Device carom::device_named(std::string_view name) {
    const auto* found = std::ranges::find(device_names, name);
    if (found == device_names.end()) throw Error(fmt::format("the device must be cpu or cuda, not \"{}\"", name));
    return Device(found - device_names.begin());
}

void carom::require_device(Device device) { static_cast<void>(engine::cuda::open_back_end(device)); }
