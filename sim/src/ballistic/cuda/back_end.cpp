#include "sim/src/ballistic/cuda/back_end.hpp"

namespace carom::engine::cuda {

void BackEnd::load(const Scenery& scenery, Particles& particles, const Workers& workers) {
    mirror_.update(*executor_, scenery, workers);
    flock_.borrow(particles);
}

void BackEnd::fly(std::span<const StageStore> steps, const Cull& cull, Particles& particles, Journal& journal,
                  Books& books, const Workers& workers) {
    has_sleepers_ = false;
    if (particles.size() == 0) return;
    FlightJob job{};
    job.particles = flock_.view();
    job.cull = cull;
    job.ledger = ledger_.open(*executor_, books);
    mirror_.send(*executor_, steps, job);

    const Counters counted = launch(job, journal.keeps, workers);
    has_sleepers_ = counted.sleepers > 0;
    journal.totals = counted.totals;
    events_.append_to(*executor_, journal.events, counted.events);
    dozes_.append_to(*executor_, journal.clerk.dozes(), counted.dozes);
    ledger_.collect(*executor_, books);
    flock_.close_gaps(counted.totals.removed());
    particles.changed_away(flock_.view().size);
}

Counters BackEnd::launch(FlightJob& job, bool keep_events, const Workers& workers) {
    const bool gauged = job.ledger.sums != nullptr;
    if (keep_events || gauged) flock_.save();
    job.counters = counters_.reserve(*executor_, 1);
    Counters counted{.totals = {}, .events = keep_events ? 1U : 0U};
    while (true) {
        job.events = {events_.reserve(*executor_, counted.events), keep_events ? events_.capacity() : 0,
                      &job.counters->events};
        job.dozes = {dozes_.reserve(*executor_, counted.dozes), dozes_.capacity(), &job.counters->dozes};
        executor_->clear(job.counters, sizeof(Counters));
        executor_->launch(job, workers);
        counted = executor_->read(job.counters);

        if (counted.runaways > 0) refuse_contacts(counted.runaway);
        check_event_count(counted.events);
        if (counted.events <= events_.capacity() && counted.dozes <= dozes_.capacity()) return counted;
        flock_.restore();
        ledger_.discard(*executor_);
    }
}

}  // namespace carom::engine::cuda
