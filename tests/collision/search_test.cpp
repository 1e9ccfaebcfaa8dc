// The BVHs and grids only cull, so each must give exactly what trying everything gives.
#include <gtest/gtest.h>

#include <numeric>

#include "collision/dice.hpp"
#include "collision/src/bvh4.hpp"
#include "collision/src/grid.hpp"

namespace carom {
namespace {

/// Triangles of every size, slivers and flat ones among them, a few capsules, and some endless strips.
Compound random_compound(Dice& dice, double scale, const Vec3d& centre) {
    Mesh mesh;
    for (std::uint32_t index = 0; index < 600; ++index) {
        const Vec3d a = dice.in_cube(1), side = dice.in_cube(index % 50 == 0 ? 1 : 0.1);
        const double width = index % 7 == 0 ? 1e-7 : index % 31 == 0 ? 0 : 0.1;
        for (const Vec3d& corner : {a, a + side, a + side * 0.5 + dice.in_cube(width)})
            mesh.vertices.push_back(centre + corner * scale);
        mesh.triangles.push_back({3 * index, 3 * index + 1, 3 * index + 2});
    }
    Compound body;
    body.add(mesh, mesh.vertices, {0, 0});
    for (std::uint32_t collider = 1; collider < 40; ++collider) {
        body.add(Capsule{{centre + dice.in_cube(scale), dice.in_cube(0.2 * scale)}, 0.02 * scale}, {collider});
    }
    for (std::uint32_t collider = 40; collider < 44; ++collider)
        body.add(Strip{centre + dice.in_cube(scale), {0.1 * scale, 0, 0.05 * scale}, {0, 1, 0}}, {collider});
    body.build_bvhs(Workers(1));
    return body;
}

template <typename Visit>
void visit_all(const CompoundView& body, const Visit& visit) {
    for (std::uint32_t solid = 0; solid < body.solids.size(); ++solid) body.visit_solid(solid, visit);
    for (std::size_t triangle = 0; triangle < body.triangles.size(); ++triangle)
        visit(body.triangles[triangle], body.triangle_tags[triangle]);
}

/// A compound as a GPU sees it.
struct WithBvh4 {
    Bvh4 solids, triangles;
    CompoundView view;

    explicit WithBvh4(const CompoundView& wide)
        : solids(wide.solid_bvh, {}, Workers(1)), triangles(wide.triangle_bvh, wide.triangles, Workers(3)), view(wide) {
        view.solid_bvh = wide.solid_bvh.with({solids.nodes, solids.leaves.data(), solids.items.data()});
        view.triangle_bvh = wide.triangle_bvh.with({triangles.nodes, triangles.leaves.data(), triangles.items.data()});
    }
};

/// Runs a check on the BVH16 with each instruction set, and then on the BVH4.
template <typename Check>
void for_each_bvh(const CompoundView& wide, const WithBvh4& bvh4, const Check& check) {
    for_each_simd([&] { check(wide); });
    check(bvh4.view);
}

TEST(Bvh16, FindsTheSameTouchAndNearestPointAsTryingEverything) {
    for (const auto& place : {std::pair{1.0, 0.0}, {1e-6, 0.0}, {1e5, 0.0}, {1.0, 1e6}}) {
        const double scale = place.first;
        const Vec3d centre = splat(place.second);
        Dice dice(3);
        const Compound body = random_compound(dice, scale, centre);
        const DistanceField distance_field(body.view(), 0.05 * scale, 1e5, Workers(1));
        CompoundView view = body.view();
        view.distance_field = distance_field.view();

        const WithBvh4 bvh4(view);

        int hits = 0;
        for (int trial = 0; trial < 240; ++trial) {
            const double skin = 0x1p-39 * (scale + place.second);
            Cast cast{centre + dice.in_cube(1.3 * scale), dice.in_cube((trial % 3 == 0 ? 0.1 : 2) * scale),
                      trial % 2 == 0 ? skin : dice.between(0, 0.1 * scale), skin / 16};
            if (trial % 5 == 0) cast.move[trial % 3] = 0;
            if (trial % 11 == 0) cast.from.y += 1e3 * scale;
            TaggedHit expected;
            double distance = infinity;
            visit_all(view, [&](const auto& primitive, const Tag& tag) {
                sweep_into(expected, cast, primitive, tag, every_collider);
                distance = min(distance, nearest(cast.from, primitive).distance);
            });
            hits += int(expected.found());
            EXPECT_LE(view.distance_field.at(cast.from), max(distance, 0.0));
            for_each_bvh(view, bvh4, [&](const CompoundView& searched) {
                const TaggedHit hit = sweep(searched, cast, every_collider);
                EXPECT_EQ(hit.fraction, expected.fraction) << scale << ' ' << trial;
                EXPECT_EQ(hit.tag, expected.tag);
                TaggedNearest best;
                find_nearest(searched, cast.from, every_collider, best);
                EXPECT_EQ(best.distance, distance);
            });
        }
        EXPECT_GT(hits, 20);
    }
}

TEST(Bvh16, FindsTheNearestPointFromAfarAmongNeedles) {
    Dice dice(4);
    Mesh mesh;
    for (std::uint32_t index = 0; index < 200; ++index) {
        const Vec3d tip = dice.in_cube(1), base = dice.in_cube(1);
        for (const Vec3d& corner : {tip, base, base + dice.in_cube(std::ldexp(1, -int(index % 40)))})
            mesh.vertices.push_back(corner);
        mesh.triangles.push_back({3 * index, 3 * index + 1, 3 * index + 2});
    }
    Compound body;
    body.add(mesh, mesh.vertices, {0, 0});
    body.build_bvhs(Workers(1));
    const CompoundView view = body.view();
    const WithBvh4 bvh4(view);
    for (int trial = 0; trial < 600; ++trial) {
        const Vec3d point = dice.in_cube(std::ldexp(1, trial % 3 == 0 ? trial / 8 : trial % 4));
        double distance = infinity;
        for (const Triangle& triangle : view.triangles) distance = min(distance, nearest(point, triangle).distance);
        for_each_bvh(view, bvh4, [&](const CompoundView& searched) {
            TaggedNearest best;
            find_nearest(searched, point, every_collider, best);
            EXPECT_DOUBLE_EQ(best.distance, distance) << trial;
        });
    }
}

TEST(Bvh16, OffersATriangleToAPointThatFliesInItsPlane) {
    const Mesh mesh{{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, {{0, 1, 2}}};
    Compound body;
    body.add(mesh, mesh.vertices, {0, 0});
    body.build_bvhs(Workers(1));
    for (const double drift : {0.0, 0.2}) {
        for_each_bvh(body.view(), WithBvh4(body.view()), [&](const CompoundView& searched) {
            const Cast cast{{-0.99, 0, 0.4}, {1, 0, drift}, 1e-9};
            EXPECT_NEAR(sweep(searched, cast, every_collider).fraction, 0.99, 1e-8);
        });
    }
}

TEST(Bvh16, OffersASpeckToABallThatDwarfsIt) {
    for (const double size : {1e-6, 1e-9, 1e-10, 1e-12}) {
        const Mesh mesh{{{0, 0, 0}, {0, 0, size}, {size, 0, 0}}, {{0, 1, 2}}};
        Compound body;
        body.add(mesh, mesh.vertices, {0, 0});
        body.build_bvhs(Workers(1));
        for (const double stride : {10, 100, 1000}) {
            for_each_bvh(body.view(), WithBvh4(body.view()), [&](const CompoundView& searched) {
                const TaggedHit hit = sweep(searched, {{-5, 0.6, 0}, {stride, 0, 0}, 1}, every_collider);
                EXPECT_NEAR(hit.fraction * stride, 5 - 0.8, 1e-5) << size;
            });
        }
    }
}

TEST(Bvh16, HoldsThousandsOfCopiesOfOneTriangle) {
    const Mesh mesh{{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, std::vector<std::array<std::uint32_t, 3>>(5000, {0, 1, 2})};
    Compound body;
    body.add(mesh, mesh.vertices, {0, 0});
    body.build_bvhs(Workers(1));
    for_each_bvh(body.view(), WithBvh4(body.view()), [](const CompoundView& searched) {
        const TaggedHit hit = sweep(searched, {{0.2, 1, 0.2}, {0, -2, 0}}, every_collider);
        EXPECT_EQ(hit.fraction, 0.5);
        EXPECT_EQ(hit.tag.feature, 0);
    });
}

std::vector<BoundingSphere> mixed_orbs(const Vec3d& periodic) {
    Dice dice(5);
    std::vector<BoundingSphere> spheres;
    for (int index = 0; index < 900; ++index) {
        const double radius = index % 90 == 0 ? 0.24 : index % 4 == 0 ? 0.002 : dice.between(0.02, 0.04);
        spheres.push_back({splat(0.5) + dice.in_cube(0.5), radius, index % 9 == 1});
    }
    if (periodic.y == 0) spheres.push_back({{0.5, 1e9, 0.5}, 0.03});
    return spheres;
}

TEST(Grid, FindsEveryOverlapAmongMixedSizesOutliersAndPeriodicFaces) {
    for (const Vec3d& periodic : {Vec3d{}, Vec3d{1, 0, 1}, Vec3d{1, 1, 1}}) {
        const std::vector<BoundingSphere> spheres = mixed_orbs(periodic);
        std::vector<std::uint32_t> ids(spheres.size());
        std::iota(ids.begin(), ids.end(), 0);
        Grid grid;
        grid.build(
            ids, [&](std::size_t item) { return spheres[item]; }, {periodic}, Workers(3));

        for (std::uint32_t item = 0; item < spheres.size(); item += 5) {
            std::vector<std::uint32_t> expected;
            for (std::uint32_t other = 0; other < spheres.size(); ++other) {
                Vec3d apart = spheres[item].centre - spheres[other].centre;
                for (int axis = 0; axis < 3; ++axis) apart[axis] -= periodic[axis] * std::round(apart[axis]);
                const bool wanted = !(spheres[item].passive && spheres[other].passive);
                if (wanted && length(apart) <= spheres[item].radius + spheres[other].radius) expected.push_back(other);
            }
            for_each_simd([&] {
                std::vector<std::uint32_t> found;
                const GridQuery query{grid.sphere(grid.rank_of(item)), spheres[item].passive};
                grid.scan({&query, 1}, grid.limits(),
                          [&](std::uint32_t, std::uint32_t rank) { found.push_back(grid.items()[rank]); });
                std::ranges::sort(found);
                EXPECT_EQ(found, expected) << item;
            });
        }
    }
}

TEST(Grid, WidensTheCellsOfDustAmongLargerSpheresUnlessItLiesInHeaps) {
    for (const double heap : {1.0, 0.002}) {
        Dice dice(4);
        std::vector<BoundingSphere> spheres;
        for (int item = 0; item < 6000; ++item) {
            const bool dust = item % 3 > 0;
            const Vec3d place = dust ? dice.in_cube(heap) + splat(item % 3 - 1.5) : dice.in_cube(1);
            spheres.push_back({place, dust ? 1e-4 : 2e-2});
        }
        std::vector<std::uint32_t> ids(spheres.size());
        std::iota(ids.begin(), ids.end(), 0);
        Grid grid;
        grid.build(
            ids, [&](std::size_t item) { return spheres[item]; }, {}, Workers(2));
        EXPECT_EQ(1 / grid.levels()[0].per_cell.x > 1e-2, heap == 1) << heap;

        std::vector<GridQuery> queries;
        std::size_t expected = 0, found = 0;
        for (std::uint32_t item = 0; item < spheres.size(); item += 3) {
            queries.push_back({grid.sphere(grid.rank_of(item))});
            for (const BoundingSphere& other : spheres)
                expected += unsigned(length(other.centre - spheres[item].centre) <= other.radius + 2e-2);
        }
        grid.scan(queries, grid.limits(), [&](std::uint32_t, std::uint32_t) { ++found; });
        EXPECT_EQ(found, expected);
    }
}

TEST(Grid, RanksDoNotDependOnTheOrderOfTheItems) {
    const std::vector<BoundingSphere> spheres = mixed_orbs({});
    std::vector<std::uint32_t> ids(spheres.size());
    std::iota(ids.begin(), ids.end(), 0);
    Grid forward, backward;
    forward.build(
        ids, [&](std::size_t item) { return spheres[ids[item]]; }, {}, Workers(1));
    std::ranges::reverse(ids);
    backward.build(
        ids, [&](std::size_t item) { return spheres[ids[item]]; }, {}, Workers(4));
    for (std::uint32_t item = 0; item < ids.size(); ++item)
        EXPECT_EQ(backward.rank_of(item), forward.rank_of(ids[item]));
}

}  // namespace
}  // namespace carom
