#include "carom/math/geometry.hpp"

#include "carom/math/bounds.hpp"
#include "math/samples.hpp"

namespace carom {
namespace {

RC_GTEST_PROP(Vector, AgreesWithGlm, ()) {
    const Vec3d a = any_vector(), b = any_vector(), c = any_vector();
    const glm::dvec3 u = to_glm(a), v = to_glm(b);
    RC_ASSERT(agree(a * 2.0 - b / 3.0 + -c, u * 2.0 - v / 3.0 - to_glm(c)));
    RC_ASSERT(agree(dot(a, b), glm::dot(u, v)));
    RC_ASSERT(agree(cross(a, b), glm::cross(u, v)));
    RC_ASSERT(agree(triple(a, b, c), glm::determinant(glm::dmat3(u, v, to_glm(c)))));
    RC_ASSERT(agree(length(a), glm::length(u)));
    RC_ASSERT(agree(normalized(a), glm::normalize(u)));
    RC_ASSERT(agree(lerp(a, b, 0.3), glm::mix(u, v, 0.3)));
    RC_ASSERT(agree(min(a, b), glm::min(u, v)) && agree(max(a, b), glm::max(u, v)));
    RC_ASSERT(agree(reject(a, normalized(b)), (u + glm::reflect(u, glm::normalize(v))) / 2.0));
}

TEST(Vector, HasThreeNormsAndAPerpendicular) {
    const Vec3d v{2, -6, 3};
    EXPECT_TRUE(near({sum_norm(v), length(v), max_norm(v)}, {11, 7, 6}, 0));
    for (const Vec3d any : {v, Vec3d{1, 0, 0}, Vec3d{0, -1, 0}, Vec3d{0, 0, 1}}) {
        EXPECT_NEAR(dot(perpendicular(any), any), 0, 1e-15);
        EXPECT_DOUBLE_EQ(length(perpendicular(any)), 1);
    }
}

RC_GTEST_PROP(Vector, TurnsAboutAnAxisByTheAngleAsked, ()) {
    const Vec3d axis = any_vector(), v = cross(axis, any_vector());
    const double angle = any_number(0, pi);
    RC_ASSERT(agree(rotate_about(v, axis, angle), glm::angleAxis(angle, glm::normalize(to_glm(axis))) * to_glm(v)));
    RC_ASSERT(agree(angle_between(v, rotate_about(v, axis, angle) * 3.0), angle));
}

TEST(Vector, ATinyAngleKeepsItsDigits) { EXPECT_DOUBLE_EQ(angle_between<double>({2, 0, 0}, {1, 1e-12, 0}), 1e-12); }

TEST(Projection, StopsAtTheEndsThatALineHas) {
    const Vec3d from{1, 1, 0}, to{3, 1, 0}, before{-4, 5, 6}, beside{2.5, 0, 7}, beyond{9, 0, 0};
    EXPECT_TRUE(near(project_on_line(before, from, to - from), {-4, 1, 0}));
    EXPECT_TRUE(near(project_on_ray(before, from, to - from), from));
    EXPECT_TRUE(near(project_on_ray(beyond, from, to - from), {9, 1, 0}));
    EXPECT_TRUE(near(project_on_segment(before, from, to), from));
    EXPECT_TRUE(near(project_on_segment(beside, from, to), {2.5, 1, 0}));
    EXPECT_TRUE(near(project_on_segment(beyond, from, to), to));
    EXPECT_TRUE(near(project_on_segment(beyond, from, from), from));
}

RC_GTEST_PROP(HalfSpace, EightOfThemHoldThePointsOfAnOctahedron, ()) {
    std::vector<HalfSpace<double>> planes;
    for (const double x : {-1, 1}) {
        for (const double y : {-1, 1}) {
            for (const double z : {-1, 1}) planes.push_back({normalized(Vec3d{x, y, z}), 15 / sqrt(3.0)});
        }
    }
    const Vec3d point = any_vector();
    RC_ASSERT(contains(planes, point) == (sum_norm(point) <= 15));
    RC_ASSERT(agree(signed_distance(planes.back(), point), (point.x + point.y + point.z - 15) / sqrt(3.0)));
}

RC_GTEST_PROP(Triangle, GivesBackTheWeightsOfAPointAboveIt, ()) {
    const Vec3d a = any_vector(), b = any_vector(), c = any_vector();
    const double u = any_number(-0.2, 0.8), v = any_number(-0.2, 0.8), w = 1 - u - v;
    const Vec3d point = a * u + b * v + c * w + triangle_normal(a, b, c) * any_number();
    RC_ASSERT(near(barycentric(point, a, b, c), {u, v, w}, 1e-9));
    RC_ASSERT(inside_triangle(point, a, b, c) == (u >= 0 && v >= 0 && w >= 0));
}

TEST(Triangle, FacesTheSideThatSeesItCounterClockwise) {
    const Vec3d a{1, 1, 5}, b{4, 1, 5}, c{1, 5, 5};
    EXPECT_TRUE(near(triangle_normal(a, b, c), {0, 0, 1}));
    EXPECT_EQ(triangle_area(a, b, c), 6);
    EXPECT_EQ(tetrahedron_volume(a, b, c, {9, 9, 7}), 4);
    EXPECT_EQ(tetrahedron_volume(a, c, b, {9, 9, 7}), -4);
}

RC_GTEST_PROP(Tetrahedron, GivesBackTheWeightsOfAPoint, ()) {
    const Vec3d a = any_vector(), b = any_vector(), c = any_vector(), d = any_vector(), given = any_vector();
    const double last = 1 - given.x - given.y - given.z;
    const auto weights = barycentric(a * given.x + b * given.y + c * given.z + d * last, a, b, c, d);
    RC_ASSERT(near({weights[0], weights[1], weights[2]}, given, 1e-7));
    RC_ASSERT(agree(weights[3], last, 1e-7));
}

TEST(Bounds, StartsEmptyAndGrowsToHoldWhatItIsGiven) {
    Bounds box;
    EXPECT_TRUE(box.empty());
    box.include(Vec3d{1, 5, -1});
    box.include(Vec3d{3, 1, 1});
    EXPECT_TRUE(near(box.centre(), {2, 3, 0}));
    EXPECT_TRUE(box.contains({3, 5, 0}));
    EXPECT_FALSE(box.contains({3.5, 5, 0}));
    EXPECT_TRUE(box.grown(0.5).contains({3.5, 5, 0}));
}

}  // namespace
}  // namespace carom
