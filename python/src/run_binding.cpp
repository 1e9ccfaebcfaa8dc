#include "python/src/run_binding.hpp"

#include <utility>

namespace carom::python {

RunBinding::RunBinding(Run run)
    : run_(std::move(run)),
      file_{run_.scene().file.string()},
      name_index_(run_),
      measurements_(run_.scene(), run_.world()) {
    keep_events_if_wanted();
}

/// With one mutex, a thread that steps in a loop would take it back before one that waits has woken, for ever.
std::unique_lock<std::mutex> RunBinding::wait_for_turn() const {
    const std::scoped_lock waiting(next_in_line_);
    return std::unique_lock(mutex_);
}

std::unique_ptr<RunBinding> RunBinding::copy() const {
    return alone([&] {
        auto twin = std::make_unique<RunBinding>(run_);
        twin->measurements_ = measurements_;
        return twin;
    });
}

std::vector<double> RunBinding::measurements() const {
    return alone([&] { return measurements_.cells(run_.world()); });
}

std::vector<std::pair<std::string, double>> RunBinding::overall() const {
    return alone([&] { return measurements_.overall(run_.world()); });
}

void RunBinding::advance(std::uint64_t count, std::uint64_t last_step) {
    while ((count = advance_briefly(count, last_step)) > 0) {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
}

/// Returns how many steps are still due. It comes back several times a second.
std::uint64_t RunBinding::advance_briefly(std::uint64_t count, std::uint64_t last_step) {
    return alone([&] {
        const std::uint64_t first = run_.world().steps();
        const std::uint64_t goal = first + std::min(count, last_step - std::min(last_step, first));
        try {
            if (goal > first && !run_.stopped()) blame(file_, [&] { take_steps(goal); });
        } catch (const std::exception& error) {
            fault_ = error.what();
            throw;
        }
        return run_.stopped() ? 0 : goal - run_.world().steps();
    });
}

void RunBinding::take_steps(std::uint64_t last_step) {
    if (recorder_) {
        run_.advance();
        recorder_->add_step(run_);
    } else {
        batcher_.advance(run_, std::min(last_step, measurements_.next_step()));
    }
    measurements_.observe(run_.world());
    if (!filter_) return;
    for (const Event& event : run_.events()) {
        if (filter_->matches(event, run_.named_sets())) events_.emplace_back(event);
    }
}

void RunBinding::keep_events(const std::string& filter) {
    alone([&] {
        filter_ = parse_event_filter(filter, name_index_.names(run_.world()));
        keep_events_if_wanted();
    });
}

void RunBinding::keep_events_if_wanted() { run_.set_execution(run_.execution().keeping_events(filter_ || recorder_)); }

std::vector<EventRecord> RunBinding::take_events() {
    // Even after a fault, so that the error raised is the step's own.
    const nb::gil_scoped_release released;
    const auto turn = wait_for_turn();
    return std::exchange(events_, {});
}

void RunBinding::keep_share(Share share) {
    alone([&] {
        run_.keep_share(share);
        measurements_ = MeasurementTable(run_.scene(), run_.world(), true);
    });
}

std::vector<MeterSample> RunBinding::samples() const {
    return alone([&] { return measurements_.samples(run_.world()); });
}

IdRange RunBinding::named_set(const std::string& name) {
    return alone([&] { return run_.named_sets()[name_index_.names(run_.world()).named_sets.id(name)]; });
}

Change RunBinding::read_change(const std::string& text, const std::shared_ptr<const Mesh>& mesh) {
    const World& world = run_.world();
    return parse_change(text,
                        {name_index_.names(world), world.settings(), world.colliders(), run_.scene().look.z_up, mesh});
}

void RunBinding::apply_and_record(const Action& action) {
    run_.apply(action);
    if (recorder_) recorder_->add_action(action);
}

std::vector<std::string> RunBinding::change(const std::string& text, const std::shared_ptr<const Mesh>& mesh) {
    return alone([&] {
        const Change parsed = read_change(text, mesh);
        apply_and_record(parsed.action);
        return parsed.warnings;
    });
}

void RunBinding::apply(std::span<const Action> actions) {
    alone([&] {
        for (const Action& action : actions) apply_and_record(action);
    });
}

ParticleId RunBinding::add_particles(const std::string& text, std::vector<Particle> particles) {
    return alone([&] {
        Action action = read_change(text).action;
        auto& list = std::get<std::vector<Particle>>(std::get<action::AddParticles>(action).particles);
        for (Particle& particle : particles) {
            particle.material = list.at(0).material;
            particle.mask = list.at(0).mask;
            particle.clump = list.at(0).clump;
        }
        list = std::move(particles);
        const ParticleId first = run_.world().next_id();
        apply_and_record(action);
        return first;
    });
}

void RunBinding::start_recording(const std::filesystem::path& file, const RecordingOptions& options) {
    alone([&] {
        if (recorder_) throw Error("this run is being recorded already");
        run_.set_execution(run_.execution().keeping_events(true));
        recorder_.emplace(file, run_, options);
    });
}

void RunBinding::finish_recording() {
    const nb::gil_scoped_release released;
    const auto turn = wait_for_turn();
    std::optional<Recorder> recorder = std::exchange(recorder_, {});
    if (recorder && !fault_) recorder->finish(run_);
    keep_events_if_wanted();
}

}  // namespace carom::python
