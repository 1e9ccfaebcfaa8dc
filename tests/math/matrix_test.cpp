#include "carom/math/determinant.hpp"
#include "math/samples.hpp"

namespace carom {
namespace {

Mat3d diagonal_matrix(const Vec3d& values) { return {{{{values.x, 0, 0}, {0, values.y, 0}, {0, 0, values.z}}}}; }

RC_GTEST_PROP(Matrix, AgreesWithGlm, ()) {
    const Mat3d a = any_matrix(), b = any_matrix();
    const Vec3d v = any_vector();
    RC_ASSERT(agree(a * v, to_glm(a) * to_glm(v)));
    RC_ASSERT(agree(a * b, to_glm(a) * to_glm(b)));
    RC_ASSERT(agree(transpose(a), glm::transpose(to_glm(a))));
    RC_ASSERT(agree(determinant(a), glm::determinant(to_glm(a))));
    RC_ASSERT(agree(inverse(a).value(), glm::inverse(to_glm(a)), 1e-8));
    RC_ASSERT(agree(a * adjugate(a), glm::dmat3(determinant(a))));
}

RC_GTEST_PROP(Matrix, IsSingularOrNotInAnyUnits, ()) {
    const Vec3d a = any_vector(), b = any_vector();
    for (const double unit : {1e-30, 1.0, 1e30}) {
        RC_ASSERT(!inverse(Mat3d{{a, b, a * 0.3 - b * 0.7}} * unit));
        RC_ASSERT(inverse(Mat3d{{a, b, cross(a, b)}} * unit).has_value());
    }
}

RC_GTEST_PROP(Matrix, DiagonalisingFindsTheValuesThatItWasMadeFrom, ()) {
    const double middle = any_number(-1, 1);
    for (const Vec3d values : {Vec3d{-3, middle, 7}, Vec3d{middle, middle, 2}, splat(middle), Vec3d{0, 1e-9, 1}}) {
        const Mat3d frame = to_matrix(any_rotation());
        const Mat3d symmetric = frame * diagonal_matrix(values) * transpose(frame);
        const auto found = diagonalise(symmetric);
        RC_ASSERT(near(found.values, values));
        RC_ASSERT(agree(determinant(found.axes), 1));
        RC_ASSERT(agree(found.axes * diagonal_matrix(found.values) * transpose(found.axes), to_glm(symmetric)));
    }
}

RC_GTEST_PROP(Determinant, OfOrderFourAgreesWithGlm, ()) {
    SquareMatrix<double, 4> rows{};
    glm::dmat4 expected;
    for (int index = 0; index < 16; ++index) rows[index / 4][index % 4] = expected[index % 4][index / 4] = any_number();
    RC_ASSERT(agree(determinant(rows), glm::determinant(expected), 1e-10));
}

TEST(Determinant, OfAVandermondeMatrixIsTheProductOfItsDifferences) {
    SquareMatrix<double, 6> rows{};
    for (int index = 0; index < 36; ++index) {
        const int row = index / 6, column = index % 6;
        rows[row][column] = std::pow(row, column);
    }
    EXPECT_NEAR(determinant(rows), 1 * 2 * 6 * 24 * 120, 1e-7);
    EXPECT_EQ(determinant(SquareMatrix<double, 2>{{{0, 2}, {3, 0}}}), -6);
    EXPECT_EQ(determinant(SquareMatrix<double, 1>{{{5}}}), 5);
}

RC_GTEST_PROP(Cramer, FindsWhereThreePlanesMeet, ()) {
    const Vec3d a = any_vector(), b = any_vector(), c = any_vector(), corner = any_vector();
    RC_ASSERT(near(solve(a, b, c, {dot(a, corner), dot(b, corner), dot(c, corner)}).value(), corner, 1e-8));
    RC_ASSERT(!solve(a, b, a * 0.1 + b * 0.3, corner));
}

TEST(Cramer, SolvesAnyOrderOrSaysThatItCannot) {
    const SquareMatrix<double, 4> rows{{{0, 1, 1, 1}, {1, 0, 1, 1}, {1, 1, 0, 1}, {1, 1, 1, 0}}};
    const auto solution = solve(rows, {9, 8, 7, 6}).value();
    for (int index = 0; index < 4; ++index) EXPECT_NEAR(solution[index], index + 1, 1e-14);
    EXPECT_FALSE(solve(SquareMatrix<double, 2>{{{0.1, 0.3}, {0.7, 2.1}}}, {1, 7}));
    EXPECT_FALSE(solve(SquareMatrix<double, 2>{}, {0, 0}));
}

}  // namespace
}  // namespace carom
