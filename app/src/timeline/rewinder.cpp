#include "app/src/timeline/rewinder.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carom::app {
namespace {

constexpr std::size_t most_checkpoints = 1024;

std::size_t bytes_of(const Checkpoint& checkpoint) {
    const auto bytes = [](const auto& list) { return list.capacity() * sizeof list.front(); };
    const Snapshot& world = checkpoint.world;
    std::size_t maps = 0;
    for (const SavedTally& account : world.tallies) maps += sizeof account + bytes(account.terms);
    return sizeof checkpoint + maps + bytes(world.particles) + bytes(world.status) + bytes(world.contacts) +
           bytes(world.colliders) + bytes(world.emitters);
}

Run first_run(const Session& session, Execution execution) {
    if (!session.recording) return Run(session.scene, execution);
    return {session.scene, session.recording->checkpoint(session.first_step()), execution};
}

}  // namespace

Session Session::of(Scene scene) { return {.scene = std::make_shared<const Scene>(std::move(scene))}; }

Session Session::of(const Recording& recording) {
    return {.scene = recording.scene(),
            .recording = recording,
            .recorded_until = recording.last_step(),
            .actions = {recording.actions().begin(), recording.actions().end()}};
}

Rewinder::Rewinder(Session session, Execution execution, std::size_t budget_bytes)
    : session_(std::move(session)), run_(first_run(session_, execution)), budget_(budget_bytes) {
    keep_checkpoint();
    apply_due_actions();
}

Run Rewinder::start() const {
    Run run = run_;
    run.restore(checkpoints_.begin()->second);
    return run;
}

void Rewinder::advance() {
    const std::uint64_t next = step() + 1;
    try {
        run_.advance();
        if (next % spacing_ == 0) {
            if (next <= session_.recorded_until && run_.world().hash() != session_.recording->hash(next)) {
                throw Error(
                    fmt::format("{}: by step {} this run differs from the recorded one; 'carom replay' says more",
                                session_.recording->file().string(), next));
            }
            if (!checkpoints_.contains(next)) keep_checkpoint();
        }
        apply_due_actions();
    } catch (const Error&) {
        restore(next - 1);
        throw;
    }
}

std::uint64_t Rewinder::checkpoint_before(std::uint64_t step) const {
    step = std::max(step, session_.first_step());
    const std::uint64_t own = std::prev(checkpoints_.upper_bound(step))->first;
    if (!session_.recording) return own;
    const std::span<const std::uint64_t> stored = session_.recording->checkpoint_steps();
    return std::max(own, *std::prev(std::ranges::upper_bound(stored, std::min(step, session_.recorded_until))));
}

void Rewinder::restore(std::uint64_t step) {
    step = checkpoint_before(step);
    const auto own = checkpoints_.find(step);
    if (own != checkpoints_.end()) {
        run_.restore(own->second);
    } else {
        run_.restore(session_.recording->checkpoint(step));
    }
    apply_due_actions();
}

void Rewinder::apply(const Action& action) {
    run_.apply(action);
    session_.actions.erase(std::ranges::upper_bound(session_.actions, step(), {}, &TimedAction::step),
                           session_.actions.end());
    session_.actions.push_back({step(), action});
    session_.recorded_until = std::min(session_.recorded_until, step());
    forget_after(step());
}

std::uint64_t Rewinder::rewrite(Session session) {
    const auto [ours, theirs] = std::ranges::mismatch(session_.actions, session.actions);
    std::uint64_t agreed = step();
    if (ours != session_.actions.end()) agreed = std::min(agreed, ours->step);
    if (theirs != session.actions.end()) agreed = std::min(agreed, theirs->step);

    session_ = std::move(session);
    forget_after(agreed);
    restore(agreed);
    return agreed;
}

void Rewinder::keep_checkpoint() {
    bytes_ += bytes_of(checkpoints_[step()] = run_.checkpoint());
    while (checkpoints_.size() > 1 && (bytes_ > budget_ || checkpoints_.size() > most_checkpoints)) thin_checkpoints();
}

void Rewinder::thin_checkpoints() {
    spacing_ *= 2;
    std::erase_if(checkpoints_, [&](const auto& entry) {
        const bool dropped = entry.first % spacing_ != 0 && entry.first != session_.first_step();
        if (dropped) bytes_ -= bytes_of(entry.second);
        return dropped;
    });
}

void Rewinder::forget_after(std::uint64_t step) {
    const auto first = checkpoints_.upper_bound(step);
    for (auto entry = first; entry != checkpoints_.end(); ++entry) bytes_ -= bytes_of(entry->second);
    checkpoints_.erase(first, checkpoints_.end());
}

void Rewinder::apply_due_actions() {
    for (const TimedAction& due : actions_at(session_.actions, step())) run_.apply(due.action);
}

}  // namespace carom::app
