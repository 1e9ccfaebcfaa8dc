#include <glm/gtc/matrix_transform.hpp>

#include "carom/math/euler.hpp"
#include "carom/math/transform.hpp"
#include "math/samples.hpp"

namespace carom {
namespace {

Transformd any_transform() { return {any_vector(), any_rotation(), any_number(0.1, 10)}; }

glm::dmat4 matrix_by_glm(const Transformd& t) {
    const glm::dmat4 identity(1);
    return glm::translate(identity, to_glm(t.position)) * glm::mat4_cast(to_glm(t.rotation)) *
           glm::scale(identity, glm::dvec3(t.scale));
}

RC_GTEST_PROP(Quaternion, ComposesAndRotatesAsGlmDoes, ()) {
    const Quatd a = any_rotation(), b = any_rotation();
    const Vec3d v = any_vector();
    RC_ASSERT(agree(a * b, to_glm(a) * to_glm(b)));
    RC_ASSERT(agree(conjugate(a), glm::inverse(to_glm(a))));
    RC_ASSERT(agree(rotate(a, v), to_glm(a) * to_glm(v)));
}

RC_GTEST_PROP(Quaternion, ComesFromAnAxisAndAngleAndGivesThemBack, ()) {
    const Vec3d axis = any_vector();
    const double angle = any_number();
    const glm::dquat expected = glm::angleAxis(angle, glm::normalize(to_glm(axis)));
    RC_ASSERT(agree(from_axis_angle(axis, angle), expected));
    RC_ASSERT(agree(from_axis_degrees(axis, glm::degrees(angle)), expected));
    RC_ASSERT(agree(from_rotation_vector(normalized(axis) * angle), expected));
    RC_ASSERT(near(rotation_vector(from_axis_angle(axis, angle)), normalized(axis) * std::remainder(angle, 2 * pi)));
}

RC_GTEST_PROP(Quaternion, BlendsAlongTheShorterArc, ()) {
    const Quatd a = any_rotation(), b = any_rotation();
    const double fraction = any_number(0, 1);
    RC_ASSERT(agree(slerp(a, b, fraction), glm::slerp(to_glm(a), to_glm(b), fraction)));
    RC_ASSERT(agree(nlerp(a, b, 0.5), glm::slerp(to_glm(a), to_glm(b), 0.5)));
    RC_ASSERT(agree(slerp(a, -a, fraction), to_glm(a)));
}

TEST(Quaternion, ATinyTurnKeepsItsDigits) {
    const Vec3d turn{3e-14, -1e-14, 2e-14};
    EXPECT_TRUE(near(rotation_vector(from_rotation_vector(turn)), turn, 1e-28));
    EXPECT_EQ(from_rotation_vector(Vec3d{}), Quatd{});
}

TEST(Quaternion, RightAnglesRotateExactly) {
    const Vec3d v{0.1, 0.7, -1e-9};
    EXPECT_TRUE(near(rotate(from_axis_degrees<double>({0, 0, 2}, 90), v), {-v.y, v.x, v.z}, 0));
    for (int code = 0; code < 64; ++code) {
        const EulerDegrees<double> angles{90.0 * (code & 3), 90.0 * (code >> 2 & 3), 90.0 * (code >> 4)};
        for (const Vec3d& column : to_matrix(angles).columns) {
            EXPECT_EQ(max_norm(column), 1) << code;
            EXPECT_EQ(sum_norm(column), 1) << code;
        }
    }
}

TEST(Quaternion, WorksInSinglePrecision) {
    const auto quarter = slerp({}, from_axis_degrees<float>({0, 1, 0}, 120), 0.75F);
    EXPECT_TRUE(near(cast<double>(to_matrix(quarter) * Vec3f{1, 0, 0}), {0, 0, -1}, 1e-6));
    EXPECT_NEAR(to_euler(quarter).yaw, 90, 1e-4);
}

RC_GTEST_PROP(Rotation, ConvertsBetweenMatrixAndQuaternion, ()) {
    const Quatd q = any_rotation(), half_turn = from_axis_degrees(any_vector(), 180);
    RC_ASSERT(agree(to_matrix(q), glm::mat3_cast(to_glm(q))));
    RC_ASSERT(agree(to_quaternion(to_matrix(q)), to_glm(q)));
    RC_ASSERT(agree(to_quaternion(to_matrix(half_turn)), to_glm(half_turn)));
}

RC_GTEST_PROP(Euler, IsYawThenPitchThenRoll, ()) {
    const EulerDegrees<double> angles{any_number(-179, 179), any_number(-89, 89), any_number(-179, 179)};
    glm::dmat4 expected = glm::rotate(glm::dmat4(1), glm::radians(angles.yaw), {0, 1, 0});
    expected = glm::rotate(expected, glm::radians(angles.pitch), {1, 0, 0});
    expected = glm::rotate(expected, glm::radians(angles.roll), {0, 0, 1});
    RC_ASSERT(agree(to_matrix(angles), glm::dmat3(expected)));

    const auto [yaw, pitch, roll] = to_euler(to_quaternion(angles));
    RC_ASSERT(near({yaw, pitch, roll}, {angles.yaw, angles.pitch, angles.roll}, 1e-10));
}

RC_GTEST_PROP(Euler, GivesTheSameRotationBackAtThePoles, ()) {
    for (const double pitch : {90.0, -90.0, 90 - 1e-13, -90 + 1e-7}) {
        const Quatd q = to_quaternion(EulerDegrees<double>{any_number(-180, 180), pitch, any_number(-180, 180)});
        RC_ASSERT(agree(to_quaternion(to_euler(q)), to_glm(q)));
    }
}

RC_GTEST_PROP(Transform, ComposesAndInvertsLikeItsMatrix, ()) {
    const Transformd a = any_transform(), b = any_transform();
    const Vec3d point = any_vector();
    const glm::dvec4 homogeneous(to_glm(point), 1);
    RC_ASSERT(agree(apply(a * b, point), matrix_by_glm(a) * matrix_by_glm(b) * homogeneous));
    RC_ASSERT(agree(apply(inverse(a), point), glm::inverse(matrix_by_glm(a)) * homogeneous));
}

RC_GTEST_PROP(Transform, ConvertsToAndFromOpenGl, ()) {
    const Transformd t = any_transform();
    const auto entries = to_opengl(t);
    const glm::dmat4 expected = matrix_by_glm(t);
    for (int index = 0; index < 16; ++index) RC_ASSERT(agree(entries[index], expected[index / 4][index % 4]));

    const Transformd back = from_opengl(entries);
    RC_ASSERT(near(back.position, t.position, 0));
    RC_ASSERT(agree(back.rotation, to_glm(t.rotation)));
    RC_ASSERT(agree(back.scale, t.scale));
}

}  // namespace
}  // namespace carom
