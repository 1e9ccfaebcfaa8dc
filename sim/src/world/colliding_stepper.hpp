#pragma once

#include "sim/src/measure/sleeping_loads.hpp"
#include "sim/src/solver/contact_solver.hpp"
#include "sim/src/toi/toi_solver.hpp"
#include "sim/src/world/joint_stepper.hpp"
#include "sim/src/world/stage_backup.hpp"

namespace carom::engine {

/// Takes particles that act on each other, clumps and joints through time, in stages that are as short as their lasting
/// contacts need. It holds only memory to reuse, on which no result depends.
class CollidingStepper {
public:
    CollidingStepper(WorldState& world, EventBuffers& event_buffers, SleepingLoads& sleeping_loads)
        : world_(world), event_buffers_(event_buffers), sleeping_loads_(sleeping_loads) {}

    /// How far a step has come.
    struct Progress {
        double done = 0;            ///< Seconds. At last it is `dt`.
        double longest = infinity;  ///< For the first try of the next stage.
    };

    [[nodiscard]] Progress take_stage(const Progress& progress);

private:
    /// How long a stage may be at most.
    struct Limit {
        double longest = infinity;
        bool is_exact = false;  ///< See `Overrun`.
    };

    /// Sets `stage_`, with the joints on their present paths.
    void prepare_stage(double start, double end, double duration, const StepStatistics& statistics);
    /// Tries that stage. If that shows that it must be tried again, returns its limit.
    [[nodiscard]] std::optional<Limit> try_stage(const StepStatistics& statistics);

    [[nodiscard]] double longest_stage(double done, double left, const StepStatistics& statistics) const;
    [[nodiscard]] bool wake_disturbed(const Stage& stage, const ParticlesView& particles) const;
    void list_sleepers();

    [[nodiscard]] const CollisionWorld& collision_world() const { return world_.colliders.built(environment_); }

    WorldState& world_;
    EventBuffers& event_buffers_;
    SleepingLoads& sleeping_loads_;
    const Environment& environment_ = world_.environment;
    const WorldSettings& settings_ = environment_.settings;
    const Workers& workers_ = environment_.workers;

    ContactSolver contact_solver_;
    ToiSolver toi_solver_;
    JointStepper joint_stepper_{world_};
    StageStore stage_, whole_step_;
    StageBackup backup_;
    unsigned stages_taken_ = 0;
};

}  // namespace carom::engine
