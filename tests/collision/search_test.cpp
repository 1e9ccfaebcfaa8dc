// The trees and grids only cull, so each must give exactly what trying everything gives.
#include <gtest/gtest.h>

#include <numeric>

#include "collision/dice.hpp"
#include "collision/src/bvh4.hpp"
#include "collision/src/grid.hpp"

namespace carom {
namespace {

/// Triangles of every size, slivers and flat ones among them, a few capsules, and some endless strips.
Body litter(Dice& dice, double scale, const Vec3d& centre) {
    Mesh mesh;
    for (std::uint32_t index = 0; index < 600; ++index) {
        const Vec3d a = dice.in_cube(1), side = dice.in_cube(index % 50 == 0 ? 1 : 0.1);
        const double width = index % 7 == 0 ? 1e-7 : index % 31 == 0 ? 0 : 0.1;
        for (const Vec3d& corner : {a, a + side, a + side * 0.5 + dice.in_cube(width)})
            mesh.vertices.push_back(centre + corner * scale);
        mesh.triangles.push_back({3 * index, 3 * index + 1, 3 * index + 2});
    }
    Body body;
    body.add(mesh, mesh.vertices, 0, true);
    for (std::uint32_t collider = 1; collider < 40; ++collider) {
        body.add(Capsule{{centre + dice.in_cube(scale), dice.in_cube(0.2 * scale)}, 0.02 * scale}, collider);
    }
    for (std::uint32_t collider = 40; collider < 44; ++collider)
        body.add(Strip{centre + dice.in_cube(scale), {0.1 * scale, 0, 0.05 * scale}, {0, 1, 0}}, collider);
    body.build_trees(Workers(1));
    return body;
}

template <typename Visit>
void visit_all(const BodyView& body, const Visit& visit) {
    for (std::uint32_t solid = 0; solid < body.solids.size(); ++solid) body.visit_solid(solid, visit);
    for (std::size_t facet = 0; facet < body.facets.size(); ++facet) visit(body.facets[facet], body.facet_tags[facet]);
}

/// A body as a GPU sees it.
struct Narrowed {
    NarrowTree solids, facets;
    BodyView view;

    explicit Narrowed(const BodyView& wide)
        : solids(wide.solid_tree, {}, Workers(1)), facets(wide.facet_tree, wide.facets, Workers(3)), view(wide) {
        view.solid_tree = wide.solid_tree.narrowed({solids.forks, solids.leaves.data(), solids.items.data()});
        view.facet_tree = wide.facet_tree.narrowed({facets.forks, facets.leaves.data(), facets.items.data()});
    }
};

/// Runs a check on the wide trees with each instruction set, and then on the narrow ones.
template <typename Check>
void for_each_tree(const BodyView& wide, const Narrowed& narrow, const Check& check) {
    for_each_simd([&] { check(wide); });
    check(narrow.view);
}

TEST(Tree, FindsTheSameTouchAndNearestPointAsTryingEverything) {
    for (const auto& place : {std::pair{1.0, 0.0}, {1e-6, 0.0}, {1e5, 0.0}, {1.0, 1e6}}) {
        const double scale = place.first;
        const Vec3d centre = splat(place.second);
        Dice dice(3);
        const Body body = litter(dice, scale, centre);
        const Clearance clearance = body.measure_clearance(0.05 * scale, 1e5, Workers(1));
        BodyView view = body.view();
        view.clearance = clearance.view();

        const Narrowed narrow(view);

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
            EXPECT_LE(view.clearance.at(cast.from), max(distance, 0.0));
            for_each_tree(view, narrow, [&](const BodyView& searched) {
                const TaggedHit hit = sweep(searched, cast, every_collider);
                EXPECT_EQ(hit.share, expected.share) << scale << ' ' << trial;
                EXPECT_EQ(hit.tag, expected.tag);
                TaggedNearest best;
                find_nearest(searched, cast.from, every_collider, best);
                EXPECT_EQ(best.distance, distance);
            });
        }
        EXPECT_GT(hits, 20);
    }
}

TEST(Tree, FindsTheNearestPointFromAfarAmongNeedles) {
    Dice dice(4);
    Mesh mesh;
    for (std::uint32_t index = 0; index < 200; ++index) {
        const Vec3d tip = dice.in_cube(1), base = dice.in_cube(1);
        for (const Vec3d& corner : {tip, base, base + dice.in_cube(std::ldexp(1, -int(index % 40)))})
            mesh.vertices.push_back(corner);
        mesh.triangles.push_back({3 * index, 3 * index + 1, 3 * index + 2});
    }
    Body body;
    body.add(mesh, mesh.vertices, 0, true);
    body.build_trees(Workers(1));
    const BodyView view = body.view();
    const Narrowed narrow(view);
    for (int trial = 0; trial < 600; ++trial) {
        const Vec3d point = dice.in_cube(std::ldexp(1, trial % 3 == 0 ? trial / 8 : trial % 4));
        double distance = infinity;
        for (const Facet& facet : view.facets) distance = min(distance, nearest(point, facet).distance);
        for_each_tree(view, narrow, [&](const BodyView& searched) {
            TaggedNearest best;
            find_nearest(searched, point, every_collider, best);
            EXPECT_DOUBLE_EQ(best.distance, distance) << trial;
        });
    }
}

TEST(Tree, OffersATriangleToAPointThatFliesInItsPlane) {
    const Mesh mesh{{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, {{0, 1, 2}}};
    Body body;
    body.add(mesh, mesh.vertices, 0, true);
    body.build_trees(Workers(1));
    for (const double drift : {0.0, 0.2}) {
        for_each_tree(body.view(), Narrowed(body.view()), [&](const BodyView& searched) {
            const Cast cast{{-0.99, 0, 0.4}, {1, 0, drift}, 1e-9};
            EXPECT_NEAR(sweep(searched, cast, every_collider).share, 0.99, 1e-8);
        });
    }
}

TEST(Tree, OffersASpeckToABallThatDwarfsIt) {
    for (const double size : {1e-6, 1e-9, 1e-10, 1e-12}) {
        const Mesh mesh{{{0, 0, 0}, {0, 0, size}, {size, 0, 0}}, {{0, 1, 2}}};
        Body body;
        body.add(mesh, mesh.vertices, 0, true);
        body.build_trees(Workers(1));
        for (const double stride : {10, 100, 1000}) {
            for_each_tree(body.view(), Narrowed(body.view()), [&](const BodyView& searched) {
                const TaggedHit hit = sweep(searched, {{-5, 0.6, 0}, {stride, 0, 0}, 1}, every_collider);
                EXPECT_NEAR(hit.share * stride, 5 - 0.8, 1e-5) << size;
            });
        }
    }
}

TEST(Tree, HoldsThousandsOfCopiesOfOneTriangle) {
    const Mesh mesh{{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, std::vector<std::array<std::uint32_t, 3>>(5000, {0, 1, 2})};
    Body body;
    body.add(mesh, mesh.vertices, 0, true);
    body.build_trees(Workers(1));
    for_each_tree(body.view(), Narrowed(body.view()), [](const BodyView& searched) {
        const TaggedHit hit = sweep(searched, {{0.2, 1, 0.2}, {0, -2, 0}}, every_collider);
        EXPECT_EQ(hit.share, 0.5);
        EXPECT_EQ(hit.tag.feature, 0);
    });
}

std::vector<Orb> mixed_orbs(const Vec3d& periodic) {
    Dice dice(5);
    std::vector<Orb> orbs;
    for (int index = 0; index < 900; ++index) {
        const double radius = index % 90 == 0 ? 0.24 : index % 4 == 0 ? 0.002 : dice.between(0.02, 0.04);
        orbs.push_back({splat(0.5) + dice.in_cube(0.5), radius, index % 9 == 1});
    }
    if (periodic.y == 0) orbs.push_back({{0.5, 1e9, 0.5}, 0.03});
    return orbs;
}

TEST(Grid, FindsEveryOverlapAmongMixedSizesOutliersAndPeriodicFaces) {
    for (const Vec3d& periodic : {Vec3d{}, Vec3d{1, 0, 1}, Vec3d{1, 1, 1}}) {
        const std::vector<Orb> orbs = mixed_orbs(periodic);
        std::vector<std::uint32_t> ids(orbs.size());
        std::iota(ids.begin(), ids.end(), 0);
        Grid grid;
        grid.build(
            ids, [&](std::size_t item) { return orbs[item]; }, {periodic}, Workers(3));

        for (std::uint32_t item = 0; item < orbs.size(); item += 5) {
            std::vector<std::uint32_t> expected;
            for (std::uint32_t other = 0; other < orbs.size(); ++other) {
                Vec3d apart = orbs[item].centre - orbs[other].centre;
                for (int axis = 0; axis < 3; ++axis) apart[axis] -= periodic[axis] * std::round(apart[axis]);
                const bool wanted = !(orbs[item].passive && orbs[other].passive);
                if (wanted && length(apart) <= orbs[item].radius + orbs[other].radius) expected.push_back(other);
            }
            for_each_simd([&] {
                std::vector<std::uint32_t> found;
                const GridQuery query{grid.orb(grid.rank_of(item)), orbs[item].passive};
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
        std::vector<Orb> orbs;
        for (int item = 0; item < 6000; ++item) {
            const bool dust = item % 3 > 0;
            const Vec3d place = dust ? dice.in_cube(heap) + splat(item % 3 - 1.5) : dice.in_cube(1);
            orbs.push_back({place, dust ? 1e-4 : 2e-2});
        }
        std::vector<std::uint32_t> ids(orbs.size());
        std::iota(ids.begin(), ids.end(), 0);
        Grid grid;
        grid.build(
            ids, [&](std::size_t item) { return orbs[item]; }, {}, Workers(2));
        EXPECT_EQ(1 / grid.levels()[0].per_cell.x > 1e-2, heap == 1) << heap;

        std::vector<GridQuery> queries;
        std::size_t expected = 0, found = 0;
        for (std::uint32_t item = 0; item < orbs.size(); item += 3) {
            queries.push_back({grid.orb(grid.rank_of(item))});
            for (const Orb& other : orbs)
                expected += unsigned(length(other.centre - orbs[item].centre) <= other.radius + 2e-2);
        }
        grid.scan(queries, grid.limits(), [&](std::uint32_t, std::uint32_t) { ++found; });
        EXPECT_EQ(found, expected);
    }
}

TEST(Grid, RanksDoNotDependOnTheOrderOfTheItems) {
    const std::vector<Orb> orbs = mixed_orbs({});
    std::vector<std::uint32_t> ids(orbs.size());
    std::iota(ids.begin(), ids.end(), 0);
    Grid forward, backward;
    forward.build(
        ids, [&](std::size_t item) { return orbs[ids[item]]; }, {}, Workers(1));
    std::ranges::reverse(ids);
    backward.build(
        ids, [&](std::size_t item) { return orbs[ids[item]]; }, {}, Workers(4));
    for (std::uint32_t item = 0; item < ids.size(); ++item)
        EXPECT_EQ(backward.rank_of(item), forward.rank_of(ids[item]));
}

}  // namespace
}  // namespace carom
