#include "sim/src/solver/iterations.hpp"

#include "sim/src/solver/clumps.hpp"
#include "sim/src/solver/phases.hpp"
#include "sim/src/solver/scheduler.hpp"

namespace carom::engine {
namespace {

SubStep sub_step_of(const SolverContext& context, const SolverTile& tile) {
    const Stage& stage = context.stage;
    const double duration = stage.duration / tile.sub_steps, exposure = stage.fall(duration).mean_ratio * duration;
    const double stiff_radius = jam_frequency(1, tile.sound_speed) * duration / tile.spring_phase();
    return {.duration = float(duration),
            .gravity = cast<float>(stage.gravity * exposure),
            .fall_speed = float(stage.gravity_size * exposure),
            .drag = float(stage.drag * exposure),
            .spring_phase = tile.spring_phase(),
            .hardening = tile.hardening(),
            .stiff_slop = float(stiff_radius * tolerance::slop),
            .elastic_limit = float(square(jam_frequency(1, tile.sound_speed) * tolerance::slop) * duration),
            .softens = context.statistics.largest_radius > stiff_radius,
            .converged = float(tuning::converged / duration)};
}

/// Takes the tiles of one batch through their passes: the warm start, two for each sub-step, and one to read the
/// result.
class Batch {
public:
    Batch(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles)
        : context_(context), bodies_(bodies), tiles_(tiles), step_(sub_step_of(context, tiles[0])) {}

    [[nodiscard]] unsigned passes() const { return 2 + 2 * tiles_[0].sub_steps; }

    /// A tile's bodies are integrated by the first or the last task of a pass that touches them.
    void perform(const TileScheduler::Task& task, unsigned pass) const {
        SolverTile& tile = tiles_[task.tile];
        const auto integrate = [&](Integration what) {
            for (const TileScheduler::Ticket& ticket : task.tickets) {
                if (what == Integration::first_velocities ? ticket.is_first() : ticket.is_last())
                    integrate_tile(what, tiles_[ticket.tile]);
            }
        };
        if (pass == 0) {
            integrate(Integration::first_velocities);
            solve(Pass::warm_start, step_, tile);
        } else if (pass + 1 == passes()) {
            classify_tile(context_, bodies_, tile);
            measure_errors(context_, bodies_, tile);
            find_moving_islands(context_, bodies_, tile);
        } else if (pass % 2 == 1) {
            find_and_resolve_impacts(task, pass / 2);
            solve(tile.is_small ? Pass::biased : Pass::normals, step_, tile);
            integrate(Integration::positions);
        } else {
            const bool last = pass + 2 == passes();
            SubStep step = step_;
            if (last) step.release = tuning::last_release / step.duration;
            solve(Pass::relax, step, tile);
            add_to_impulse_sums(bodies_, tile);
            integrate(last ? Integration::last_travel : Integration::next_velocities);
        }
    }

private:
    [[nodiscard]] BodyArrays arrays() const {
        return {bodies_.moving.data(), bodies_.histories.data(), bodies_.rotations.data()};
    }

    void find_and_resolve_impacts(const TileScheduler::Task& task, unsigned sub_step) const {
        SolverTile& tile = tiles_[task.tile];
        // The search for near pairs looks two sub-steps ahead, which holds unless a hard impact changes a path.
        const auto was_struck = [&](const TileScheduler::Ticket& ticket) {
            return tiles_[ticket.tile].struck_until > sub_step;
        };
        if (sub_step > 0 && (sub_step % 2 == 0 || std::ranges::any_of(task.tickets, was_struck)))
            add_near_pairs(context_, bodies_, tile);
        for (unsigned round = 0; round < tuning::most_impact_rounds; ++round) {
            if (!resolve_impacts(context_, bodies_, tile, sub_step, round > 0 || tile.is_small)) return;
            for (const TileScheduler::Ticket& ticket : task.tickets) tiles_[ticket.tile].struck_until = sub_step + 2;
            add_near_pairs(context_, bodies_, tile);
        }
    }

    void integrate_tile(Integration what, const SolverTile& tile) const {
        const std::span histories = bodies_.histories.all().subspan(tile.first, tile.end - tile.first);
        with_simd([&](auto simd) { integrate_bodies<simd()>(what, step_, &bodies_.moving[tile.first], histories); });
        if (context_.stage.has_clumps && what != Integration::first_velocities) {
            with_simd([&](auto simd) {
                rotate_bodies<simd()>(what, step_, arrays(), tile.first, tile.end);
                const SolverSpheres& spheres = bodies_.spheres;
                if (what == Integration::next_velocities)
                    look_ahead<simd()>(step_, arrays(), spheres.owner.data(), spheres.moving.data(),
                                       spheres.first[tile.first], spheres.first[tile.end]);
            });
        }
        if (!tile.joints.empty()) integrate_joints(what, context_.stage, bodies_, tile);
    }

    void solve(Pass pass, const SubStep& step, SolverTile& tile) const {
        const double allowed =
            tile.is_small ? 0 : tile.contacts * (pass == Pass::relax ? tuning::unconverged_fraction : 1);
        for (unsigned iteration = 1; iteration <= tuning::most_iterations; ++iteration) {
            unsigned unconverged = solve_joint_groups(pass, step, tile);
            unconverged += solve_groups(pass, step, tile.range(tile.joint_groups(), tile.groups.size()));
            if (unconverged <= allowed * iteration) return;
            if (pass == Pass::relax) pass = Pass::again;
        }
    }

    [[nodiscard]] unsigned solve_groups(Pass pass, const SubStep& step, const GroupRange& range) const {
        return with_simd([&](auto simd) { return solve_contacts<simd()>(pass, step, range, arrays()); });
    }

    [[nodiscard]] unsigned solve_joint_groups(Pass pass, const SubStep& step, SolverTile& tile) const {
        unsigned unconverged = 0;
        std::span left(tile.joint_contacts);
        for (std::uint32_t group = 0; !left.empty(); ++group) {
            const std::span contacts = left.first(tile.flags[group].size);
            SubStep own = step;
            for (const SolverTile::JointContact& contact : contacts) {
                move_joint_point(bodies_, tile, contact);
                // What a joint's own forces have just added is no more part of an impact than what gravity has.
                const SolverJoint& joint = bodies_.joints[contact.joint];
                const double added =
                    context_.stage.joints[contact.joint].speed_after(joint.damped, joint.last_speed, joint.force) -
                    joint.last_speed;
                own.fall_speed = max(own.fall_speed, step.fall_speed + float(abs(added) * length(contact.direction)));
            }
            unconverged += solve_groups(pass, own, tile.range(group, group + 1));
            for (SolverTile::JointContact& contact : contacts) push_joint(context_.stage, bodies_, tile, contact);
            left = left.subspan(contacts.size());
        }
        return unconverged;
    }

    const SolverContext& context_;
    SolverBodies& bodies_;
    std::span<SolverTile> tiles_;
    SubStep step_;
};

}  // namespace

void iterate(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles) {
    // Large islands come first, and the threads share each batch of them.
    while (!tiles.empty() && !tiles[0].is_small) {
        std::vector<std::span<const std::uint32_t>> touched{tiles[0].touched};
        while (touched.size() < tiles.size() && tiles[touched.size()].index > 0)
            touched.emplace_back(tiles[touched.size()].touched);
        const Batch batch(context, bodies, tiles.first(touched.size()));
        const auto perform = [&](const TileScheduler::Task& task, unsigned pass) { batch.perform(task, pass); };
        TileScheduler(touched).run(batch.passes(), TileScheduler::Perform::to(perform), context.workers);
        tiles = tiles.subspan(touched.size());
    }
    context.workers.for_each(tiles.size(), [&](std::size_t tile) {
        const Batch batch(context, bodies, tiles.subspan(tile, 1));
        const TileScheduler::Ticket only{0, 0, 1};
        for (unsigned pass = 0; pass < batch.passes(); ++pass) batch.perform({0, {&only, 1}}, pass);
    });
}

}  // namespace carom::engine
