#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "carom/io/checkpoint.hpp"
#include "carom/io/scene.hpp"
#include "carom/sim/world.hpp"

namespace carom {

/// A scene in progress: its world and its script. A copy is independent and has the same future.
class Run {
public:
    /// Builds the world and applies the script's actions for time 0. Throws `Error`, with the scene's line, if it
    /// cannot.
    explicit Run(std::shared_ptr<const Scene> scene, Execution execution = {});
    explicit Run(Scene scene, Execution execution = {});
    Run(std::shared_ptr<const Scene> scene, Checkpoint checkpoint, Execution execution = {});

    /// Takes from one to `most` steps, then applies the script's actions that are due, and returns the number of steps.
    /// It takes fewer than `most` only if the script needs it to, and it goes on past the scene's end if asked.
    std::uint64_t advance(std::uint64_t most = 1);
    /// Advances until `step` steps have been taken in all, or the script stops the run.
    void advance_to(std::uint64_t step);
    /// Changes the world between steps. Throws `Error` and changes nothing, or succeeds.
    void apply(const Action& action);
    /// Goes on with one share of the particles, so that several runs together give the events of the whole.
    /// Throws `Error` if particles act on each other, by contact or through the script.
    void keep_share(Share share);

    /// The events of the last call of `advance`, if `Execution::keep_events` is set.
    [[nodiscard]] std::span<const Event> events() const { return world_.events(); }
    [[nodiscard]] const World& world() const { return world_; }
    [[nodiscard]] const Scene& scene() const { return *scene_; }
    /// What was ignored in the scene and its particle files, each as "FILE:LINE: text".
    [[nodiscard]] std::span<const std::string> warnings() const { return warnings_; }
    /// By index into `Scene::named_sets`. A set that the script has yet to add is empty.
    [[nodiscard]] std::span<const IdRange> named_sets() const { return state_.named_sets; }

    /// The steps in the scene's duration.
    [[nodiscard]] std::uint64_t last_step() const;
    /// Whether a `stop` action has been applied.
    [[nodiscard]] bool stopped() const { return state_.stopped; }
    [[nodiscard]] bool finished() const { return stopped() || world_.steps() >= last_step(); }

    [[nodiscard]] Checkpoint checkpoint() const { return {world_.snapshot(), state_}; }
    /// Goes to a checkpoint of the same scene, and keeps the search trees of colliders that are the same there.
    void restore(Checkpoint checkpoint);
    /// A scene that starts as the world stands now, for saving with `write_scene`. It has what is left of the script,
    /// and the expectations only if no step has been taken.
    [[nodiscard]] Scene as_scene() const;

    [[nodiscard]] Execution execution() const { return execution_; }
    void set_execution(Execution execution);

private:
    [[nodiscard]] std::uint64_t steps_to_next_action() const;
    [[nodiscard]] bool watches_events() const;
    [[nodiscard]] bool particles_are_to_come() const;
    void watch(const trigger::OnEvent& trigger, std::size_t entry);
    void watch(const trigger::NoneLeft& trigger, std::size_t entry);
    void watch(const trigger::AllRest& trigger, std::size_t entry);
    void watch(const trigger::Time& trigger, std::size_t entry);
    void schedule(std::size_t entry, double time, ParticleId particle = 0);
    void watch_triggers();
    void apply_due_actions();

    std::shared_ptr<const Scene> scene_;
    Execution execution_;
    RunState state_;
    std::vector<std::string> warnings_;
    World world_;
};

}  // namespace carom
