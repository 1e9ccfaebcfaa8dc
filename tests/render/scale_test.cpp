#include <gtest/gtest.h>

#include "carom/render/colouring.hpp"
#include "render/src/painting.hpp"

namespace carom::render {
namespace {

TEST(Scale, OfSpeedsLeavesOutAFewOutliersUnlessNothingElseMoves) {
    const auto top = [](double usual) {
        Instant instant{.particles = std::vector<Particle>(5000, {.velocity = {usual, 0, 0}})};
        instant.particles[1].velocity.x = 30;
        std::vector<Ball> balls(instant.particles.size());
        return Colouring({}, 0).paint(instant, ColourBy::speed, balls).high;
    };
    EXPECT_EQ(top(2), 2);
    EXPECT_EQ(top(0), 30);
}

TEST(Scale, OfAMapFindsOneHitAmongManyTriangles) {
    constexpr std::size_t triangles = 50'000;
    const Style style{.map = MapQuantity::hits};
    Instant instant{.maps = {{.areas = std::vector<double>(triangles, 1)}}};
    std::vector<double>& hits = instant.maps[0].values[std::size_t(style.map)];
    hits.resize(triangles);
    hits[1] = 7;
    Frame frame;
    paint_maps(instant, style, frame);
    EXPECT_EQ(frame.map_legend.high, 7);
}

}  // namespace
}  // namespace carom::render
