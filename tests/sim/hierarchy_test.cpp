#include "carom/sim/hierarchy.hpp"

#include <gmock/gmock.h>

#include "carom/sim/random.hpp"
#include "support/near.hpp"
#include "support/refusal.hpp"

namespace carom::hierarchy_test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Parents come after their children, and about a third of the colliders move.
std::vector<Collider> random_hierarchy(std::uint32_t count) {
    Random random(1, Stream::launch, 0, 0);
    std::vector<Collider> colliders(count);
    for (std::uint32_t id = 0; id < count; ++id) {
        colliders[id].transform = {random.direction(), from_rotation_vector(random.direction()),
                                   0.5 + random.uniform()};
        if (id + 4 < count) colliders[id].parent = id + 1 + std::uint32_t(4 * random.uniform());
        if (random.uniform() < 0.3) colliders[id].motion = {random.direction(), random.direction(), random.direction()};
    }
    return colliders;
}

std::vector<double> knots_of(const Trajectories& trajectories, std::size_t frame) {
    std::vector<double> knots;
    for (std::size_t point = 0; point < trajectories.of(frame).size(); point += 2) {
        knots.push_back(trajectories.of(frame)[point].time);
    }
    return knots;
}

TEST(Hierarchy, PosesAreThoseOfApplyingEachAncestorInTurn) {
    const std::vector<Collider> colliders = random_hierarchy(40);
    const Hierarchy hierarchy(colliders);
    const Trajectories trajectories = hierarchy.trajectories(1.4, 1.5, 0.05);

    for (ColliderId id = 0; id < colliders.size(); ++id) {
        Vec3d expected{1, 2, 3};
        for (std::optional link = id; link; link = colliders[*link].parent) {
            expected = apply(moved(colliders[*link].transform, colliders[*link].motion, 1.5), expected);
        }
        EXPECT_TRUE(near(apply(hierarchy.pose(id, 1.5), {1, 2, 3}), expected));
        const auto frame = hierarchy.moving_frame_of(id);
        if (!frame) continue;
        for (const auto& [time, pose] : trajectories.of(*frame)) {
            EXPECT_EQ(pose * hierarchy.in_moving_frame(id), hierarchy.pose(id, time));
        }
    }
}

TEST(Hierarchy, ADeepChainNeedsNoDeepStack) {
    std::vector<Collider> chain(100'000, {.transform = {.position = {0, 1, 0}}});
    for (ColliderId id = 0; id + 1 < chain.size(); ++id) chain[id].parent = id + 1;
    chain.back().motion.velocity = {1, 0, 0};
    const Hierarchy hierarchy(chain);
    EXPECT_THAT(hierarchy.moving_frames(), ElementsAre(99'999));
    EXPECT_TRUE(near(hierarchy.pose(0, 2).position, {2, 100'000, 0}));
}

TEST(Hierarchy, RefusesCyclesMissingParentsAndRunawayScales) {
    const auto build = [](const std::vector<Collider>& colliders) {
        return refusal([&] { return Hierarchy(colliders); });
    };
    EXPECT_THAT(build({{.name = "a", .parent = 1}, {.name = "b", .parent = 2}, {.name = "c", .parent = 1}}),
                HasSubstr("'b' is its own ancestor"));
    EXPECT_THAT(build({{.name = "a", .parent = 1}}), HasSubstr("'a' does not exist"));
    EXPECT_THAT(build({{.transform = {.scale = 1e9}}, {.name = "b", .transform = {.scale = 1e9}, .parent = 0}}),
                HasSubstr("'b' take its scale"));
}

TEST(Hierarchy, SwitchingOffAParentSwitchesOffItsChildren) {
    const Hierarchy hierarchy(std::vector<Collider>{{}, {.parent = 0, .enabled = false}, {.parent = 1}});
    EXPECT_TRUE(hierarchy.enabled(0));
    EXPECT_FALSE(hierarchy.enabled(2));
}

TEST(Hierarchy, KnotsBoundTheTurnOfNestedSpinsAndStopAtAStart) {
    const Hierarchy hierarchy(std::vector<Collider>{{.motion = {.spin = {0, 0, 3}}},
                                                    {.parent = 0, .motion = {.spin = {0, 0, 5}, .start = 0.4}}});
    const std::vector<double> knots = knots_of(hierarchy.trajectories(0, 1, 0.11), 1);
    EXPECT_EQ(knots.size(), 1U + 11U + 44U);  // 1.2 radians, then 4.8.
    EXPECT_THAT(knots, ::testing::IsSupersetOf({0.0, 0.4, 1.0}));
    for (std::size_t index = 1; index < knots.size(); ++index) {
        const Quatd from = hierarchy.pose(1, knots[index - 1]).rotation, to = hierarchy.pose(1, knots[index]).rotation;
        EXPECT_NEAR(rotation_vector(conjugate(from) * to).z, 1.2 / 11, 1e-12);
    }
}

TEST(Hierarchy, AMovingFrameHasTheKnotsOfItsAncestorsAndOfNoOther) {
    const auto keyed = [](double time) { return Motion{.keyframes = {{time, {}, {}}, {9, {1, 0, 0}, {}}}}; };
    const Hierarchy hierarchy(std::vector<Collider>{{.motion = keyed(0.5)},
                                                    {.parent = 0, .motion = keyed(0.25)},
                                                    {.parent = 0, .motion = keyed(0.75)},
                                                    {.motion = {.spin = {0, 0, 500}}},
                                                    {.motion = {.spin = {0, 0, 500}}, .enabled = false}});
    const Trajectories trajectories = hierarchy.trajectories(0, 1, 0.5);
    EXPECT_THAT(knots_of(trajectories, 0), ElementsAre(0, 0.5, 1));
    EXPECT_THAT(knots_of(trajectories, 1), ElementsAre(0, 0.25, 0.5, 1));
    EXPECT_THAT(knots_of(trajectories, 2), ElementsAre(0, 0.5, 0.75, 1));
    EXPECT_EQ(knots_of(trajectories, 3).size(), 1001U);
    EXPECT_THAT(knots_of(trajectories, 4), ElementsAre(0, 1));
}

TEST(Hierarchy, ABeltIsInheritedTurnedAndRamped) {
    std::vector<Collider> colliders{
        {.transform = {.rotation = from_axis_degrees<double>({0, 0, 1}, 90), .scale = 2}},
        {.parent = 0, .motion = {.velocity = {0, 0, 9}, .surface_velocity = {1, 0, 0}, .ramp = 2}},
        {.transform = {.rotation = from_axis_degrees<double>({1, 1, 0}, 33)}, .parent = 1}};
    Hierarchy hierarchy(colliders);
    EXPECT_THAT(hierarchy.belts(), ElementsAre(1, 2));
    EXPECT_TRUE(near(hierarchy.surface_velocity(2, 1), {0, 1, 0}));
    EXPECT_TRUE(near(hierarchy.surface_velocity(2, 5), {0, 2, 0}));

    colliders[1].motion = {.velocity = {1, 0, 0}};
    hierarchy.update_moving_frame(1, colliders[1]);
    EXPECT_TRUE(hierarchy.belts().empty());
    EXPECT_TRUE(near(hierarchy.pose(2, 3).position, {0, 6, 0}));
}

}  // namespace carom::hierarchy_test
