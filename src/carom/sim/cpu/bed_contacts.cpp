// Finds the members' contacts, and lays them out for the solver.
#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

#include "carom/sim/cpu/bed.hpp"
#include "carom/sim/flight/departure.hpp"
#include "carom/sim/flight/encounter.hpp"

namespace carom::engine {

/// Builds one tile: first the list of its contacts, then their colours, and then their numbers.
class Bed::TileBuilder {
public:
    TileBuilder(Bed& bed, const Context& context, std::size_t tile, bool rolls)
        : bed_(bed),
          context_(context),
          stage_(context.stage),
          particles_(context.particles),
          tile_(bed.tiles_[tile]),
          links_(bed.ledgers_[tile].links),
          scratch_(bed.scratch_[context.workers.current()]),
          first_(std::uint32_t(tile * SolverTile::size)),
          end_(std::uint32_t(std::min<std::size_t>(first_ + SolverTile::size, bed.slots_.size()))),
          rolls_(rolls),
          sub_step_(context.stage.duration / sub_steps) {
        for (const Prop& prop : stage_.props) {
            if (prop.moves && !prop.senses && prop.travel < infinity) wall_travel_ = max(wall_travel_, prop.travel);
        }
    }

    void build() {
        scratch_.ends.clear();
        scratch_.walls.clear();
        tile_.blows.clear();
        nothing_ = add_spot({});
        for (std::uint32_t body = first_; body < end_; ++body) {
            load_body(body);
            find_pairs(body);
            find_walls(body);
        }
        colour();
        auto wall = scratch_.walls.begin();
        for (std::size_t index = 0; index < links_.size(); ++index) {
            const auto [a, b] = scratch_.ends[index];
            if (b != no_index) {
                fill_pair(links_[index], a, b);
            } else {
                fill_wall(links_[index], a, *wall++);
            }
        }
    }

private:
    /// A contact's numbers, whatever is on its other side.
    struct Numbers {
        std::uint32_t a, b;
        Vec3d normal;
        double gap, curvature, size;
        double share_a, share_b, mass;
        double response_a, response_b, lever_a, lever_b;
        const ContactLaw& law;
    };

    std::uint32_t add_spot(const SolverBody& spot) {
        const std::uint32_t body = std::atomic_ref(bed_.body_count_).fetch_add(1, std::memory_order_relaxed);
        bed_.bodies_[body] = spot;
        return body;
    }

    void load_body(std::uint32_t body) {
        const std::uint32_t slot = bed_.slots_[body];
        const double radius = particles_.radius[slot];
        // Added inertia must bring no energy with it.
        const double own = particles_.mass[slot] / bed_.inertia(particles_, slot), slowed = own < 1 ? sqrt(own) : 1;
        bed_.bodies_[body] = {cast<float>(particles_.velocity_at(slot) * slowed),
                              radius > 0 ? float(spin_response) : 0,
                              cast<float>(particles_.spin_at(slot) * (radius * slowed)),
                              float(1 - own),
                              {},
                              {}};
    }

    void find_pairs(std::uint32_t body) {
        const Grid& grid = bed_.grid_;
        const std::uint32_t slot = bed_.slots_[body], rank = grid.rank_of(slot);
        const GridQuery query{grid.orb(rank), particles_.radius[slot] == 0, rank + 1};
        for (const std::uint32_t found : grid.scan(query, bed_.everyone_, scratch_.found.data())) {
            const std::uint32_t other = grid.items()[found];
            if (bed_.body_of_[other] != no_index && (particles_.mask[slot] & particles_.mask[other]) != 0) {
                scratch_.ends.emplace_back(body, bed_.body_of_[other]);
            }
        }
    }

    void find_walls(std::uint32_t body) {
        const std::uint32_t slot = bed_.slots_[body];
        const Ball ball = particles_.ball_at(slot);
        const Vec3d position = particles_.position_at(slot);
        const Margins margins(stage_, ball, position);
        const double range =
            margins.radius +
            max(clamp(wall_travel_, 2 * tolerance::lookout * ball.radius, 8 * ball.radius), margins.linger(stage_)) +
            length(particles_.velocity_at(slot)) * stage_.duration;
        if (particles_.supports[slot].empty() && is_plainly_clear(stage_, {position, {}, range})) {
            bed_.wall_distances_[body] = range;
            return;
        }
        const NearSet near = near_surfaces(stage_, position, 0, range, margins.slack, ball.mask);
        review_supports(stage_, ball, position, near, particles_.supports[slot],
                        context_.journals.mine(context_.workers));
        bed_.wall_distances_[body] = near.count > 0 ? near.items[0].distance : range;
        for (const TaggedNearest& surface : near) {
            scratch_.ends.emplace_back(body, no_index);
            scratch_.walls.push_back(surface);
        }
    }

    /// Gives each contact a lane in a group in which neither of its particles has another.
    void colour() {
        constexpr std::uint32_t colours = 64;
        std::vector<std::uint64_t>& used = scratch_.colours_used;
        std::array<std::uint32_t, colours + 1> starts{};
        links_.resize(scratch_.ends.size());
        for (std::size_t index = 0; const auto& [a, b] : scratch_.ends) {
            const std::uint32_t other = b != no_index ? b : a;
            const auto colour = std::uint32_t(std::countr_one(used[a] | used[other]));
            if (colour < colours) used[a] |= std::uint64_t{1} << colour, used[other] |= std::uint64_t{1} << colour;
            links_[index++].place = colour;
            ++starts[colour];
        }
        // A large ball can have more contacts than there are colours. Each of the rest takes a group of its own.
        starts[colours] *= group_size;
        std::uint32_t lanes = 0;
        for (std::uint32_t& start : starts)
            lanes += (std::exchange(start, lanes) + group_size - 1) / group_size * group_size;
        for (Link& link : links_)
            link.place =
                std::exchange(starts[link.place], starts[link.place] + (link.place < colours ? 1 : group_size));
        clear_groups(lanes / group_size);

        std::uint32_t last = first_;
        scratch_.tiles_touched[first_ / SolverTile::size] = 1;
        for (const auto& [a, b] : scratch_.ends) {
            used[a] = 0;
            if (b == no_index) continue;
            used[b] = 0;
            scratch_.tiles_touched[b / SolverTile::size] = 1;
            last = std::max(last, b);
        }
        tile_.touched.clear();
        for (std::uint32_t tile = first_ / SolverTile::size; tile <= last / SolverTile::size; ++tile) {
            if (std::exchange(scratch_.tiles_touched[tile], 0) != 0) tile_.touched.push_back(tile);
        }
    }

    void clear_groups(std::size_t count) {
        ContactGroup idle{};
        std::ranges::fill(idle.a, offset_of(nothing_));
        std::ranges::fill(idle.b, offset_of(nothing_));
        std::ranges::fill(idle.normal[0], 1.0F);
        tile_.groups.reset(count);
        tile_.rolling.reset(rolls_ ? count : 0);
        std::ranges::fill(tile_.groups.all(), idle);
        std::ranges::fill(tile_.rolling.all(), RollingGroup{});
    }

    [[nodiscard]] static std::uint32_t offset_of(std::uint32_t body) {
        return body * (sizeof(SolverBody) / sizeof(float));
    }

    /// Either particle may hold the bond. Returns it, and the sign that makes its forces those on `slot`.
    [[nodiscard]] std::pair<const BondState*, float> pair_bond(std::uint32_t slot, std::uint32_t other) const {
        for (const BondState& bond : context_.bonds.of(particles_, slot)) {
            if (bond.other == particles_.id[other] && bond.pair) return {&bond, 1};
        }
        for (const BondState& bond : context_.bonds.of(particles_, other)) {
            if (bond.other == particles_.id[slot] && bond.pair) return {&bond, -1};
        }
        return {nullptr, 0};
    }

    void fill_pair(Link& link, std::uint32_t a, std::uint32_t b) {
        const std::uint32_t slot = bed_.slots_[a], other = bed_.slots_[b];
        const Ball one = particles_.ball_at(slot), two = particles_.ball_at(other);
        Vec3d offset = particles_.position_at(slot) - particles_.position_at(other);
        if (stage_.wraps()) offset = stage_.nearest_image(offset);
        const double distance = length(offset), reach = one.radius + two.radius;
        const double curvature = 1 / max(distance, 1e-6 * reach);
        const Vec3d normal = distance > 1e-6 * reach ? offset * curvature : parting_direction(stage_, one.id, two.id);
        const double mass_a = bed_.inertia(particles_, slot), mass_b = bed_.inertia(particles_, other);
        const double per_mass = 1 / (mass_a + mass_b), per_reach = rolls_ ? 1 / reach : 0;
        const auto [bond, sign] = pair_bond(slot, other);
        link.tag = {no_index};
        fill(link,
             {a, b, normal, distance - reach, min(curvature, 4 / reach), pair_size(one.radius, two.radius),
              mass_b * per_mass, mass_a * per_mass, mass_a * mass_b * per_mass, spin_response_of(one.radius),
              spin_response_of(two.radius), two.radius * per_reach, one.radius * per_reach,
              stage_.law(one.material, two.material)},
             bond, sign);
        if (bond == nullptr && mass_a == one.mass && mass_b == two.mass)
            note_blow(link, distance - reach, normal, particles_.velocity_at(other) - particles_.velocity_at(slot),
                      stage_.law(one.material, two.material));
    }

    /// A collider's triangles come and go, so its bond is known by its normal.
    [[nodiscard]] const BondState* wall_bond(std::uint32_t slot, const TaggedNearest& wall) const {
        const BondState* best = nullptr;
        double likeness = 0.99;
        for (const BondState& bond : context_.bonds.of(particles_, slot)) {
            const double alike = dot(cast<double>(bond.normal), wall.normal);
            if (!bond.pair && bond.other == wall.tag.collider && alike > likeness) best = &bond, likeness = alike;
        }
        const auto claim = [&] {
            return std::exchange(bed_.bond_used_[std::size_t(best - context_.bonds.states.data())], 1);
        };
        return best != nullptr && claim() == 0 ? best : nullptr;
    }

    void fill_wall(Link& link, std::uint32_t a, const TaggedNearest& wall) {
        const std::uint32_t slot = bed_.slots_[a];
        const Ball ball = particles_.ball_at(slot);
        const Surface& surface = stage_.surfaces[wall.tag.collider];
        const Vec3d position = particles_.position_at(slot);

        std::uint32_t spot = nothing_;
        Vec3d carried;
        if (stage_.moves(surface) || surface.belt != no_index) {
            const Placement start = stage_.place(surface, 0);
            const Placement end = stage_.place(surface, stage_.duration);
            const Vec3d foot = wall.foot(position);
            carried = (end.to_world(start.to_body(foot)) - foot) / stage_.duration;
            // The solver adds a rim's velocity to its body's, so that is taken off here.
            const Vec3d rim = (start.spin + end.spin) * (ball.radius / 2);
            const Vec3d velocity = carried + stage_.belt_velocity(surface, wall.normal) + cross(wall.normal, rim);
            spot = add_spot({cast<float>(velocity), 0, cast<float>(rim), 0, cast<float>(carried * sub_step_), {}});
        }

        // An edge curves only across itself, so what counts is the way that the particle is going.
        const Vec3d sideways = reject(particles_.velocity_at(slot) - carried, wall.normal);
        const double along = square(dot(sideways, wall.axis)) / (length_squared(sideways) + 1e-300);
        const double radius = Margins(stage_, ball, position).radius;
        const double curvature = ball.radius > 0 ? clamp(wall.curvature * (1 - along), -2 / radius, 2 / radius) : 0;
        link.tag = wall.tag;
        fill(link,
             {a, spot, wall.normal, wall.distance - radius, curvature, radius, 1, 0, bed_.inertia(particles_, slot),
              spin_response_of(ball.radius), 0, 1, 1, stage_.law(ball.material, surface.material)},
             wall_bond(slot, wall), 1);
        if (link.bond == no_index && bed_.inertia(particles_, slot) == ball.mass)
            note_blow(link, wall.distance - radius, wall.normal, carried - particles_.velocity_at(slot),
                      stage_.law(ball.material, surface.material));
    }

    /// `closing` is the other side's velocity relative to the first body.
    void note_blow(const Link& link, double gap, const Vec3d& normal, const Vec3d& closing, const ContactLaw& law) {
        const double approach = dot(closing, normal);
        if (gap >= approach * stage_.duration) return;
        const double slop = tile_.groups[link.place / group_size].slop[link.place % group_size];
        if (approach <= max(resting_speed(stage_, law, normal, true), slop / stage_.duration)) return;
        tile_.blows.push_back(
            {link.place, link.tag, float(max(gap, 0.0) / approach), float(approach), float(law.restitution)});
    }

    void fill(Link& link, const Numbers& contact, const BondState* bond, float sign) {
        ContactGroup& group = tile_.groups[link.place / group_size];
        const unsigned lane = link.place % group_size;
        const auto put = [&](Lanes(&lanes)[3], const Vec3f& value) {
            for (int axis = 0; axis < 3; ++axis) lanes[axis][lane] = value[axis];
        };
        const double turn_a = contact.share_a * contact.response_a, turn_b = contact.share_b * contact.response_b;
        group.a[lane] = offset_of(contact.a);
        group.b[lane] = offset_of(contact.b);
        put(group.normal, cast<float>(contact.normal));
        group.gap[lane] = float(contact.gap);
        group.curvature[lane] = float(contact.curvature);
        group.share_a[lane] = float(contact.share_a);
        group.share_b[lane] = float(contact.share_b);
        group.grip_gain[lane] = 1 / float(1 + turn_a + turn_b);
        group.friction[lane] = float(contact.law.friction);
        group.slop[lane] = float(tolerance::slop * contact.size);

        link.bond = bond != nullptr ? std::uint32_t(bond - context_.bonds.states.data()) : no_index;
        const double per_force = bond != nullptr ? sub_step_ / contact.mass : 0;
        const auto impulse = [&](const Vec3f& force) { return cast<float>(cast<double>(force) * (sign * per_force)); };
        if (bond != nullptr) {
            group.load[lane] = float(bond->load * per_force);
            put(group.grip, impulse(bond->grip));
        }
        const double mobility = turn_a * square(contact.lever_a) + turn_b * square(contact.lever_b);
        if (!rolls_ || mobility == 0) return;
        RollingGroup& rolling = tile_.rolling[link.place / group_size];
        rolling.lever_a[lane] = float(contact.lever_a);
        rolling.lever_b[lane] = float(contact.lever_b);
        rolling.gain[lane] = float(1 / mobility);
        rolling.friction[lane] = float(contact.law.rolling_friction);
        if (bond != nullptr) put(rolling.roll, impulse(bond->roll));
    }

    Bed& bed_;
    const Context& context_;
    const Stage& stage_;
    const ParticlesView& particles_;
    SolverTile& tile_;
    std::vector<Link>& links_;
    Scratch& scratch_;
    std::uint32_t first_, end_;
    std::uint32_t nothing_ = 0;  ///< A body that stands still, for fixed colliders and idle lanes.
    bool rolls_;
    double sub_step_;
    double wall_travel_ = 0;  ///< Of the fastest collider that has bounds.
};

void Bed::find_contacts(const Context& context, const Census& census) {
    choose_members(context);
    brace_light_members(context, census);
    const std::size_t tiles = (slots_.size() + SolverTile::size - 1) / SolverTile::size;
    tiles_.resize(tiles);
    ledgers_.resize(tiles);
    bodies_.reset(slots_.size() * (1 + NearSet::capacity) + tiles);
    body_count_ = std::uint32_t(slots_.size());
    wall_distances_.reset(slots_.size());
    bond_used_.assign(context.bonds.states.size(), 0);
    const bool rolls =
        std::ranges::any_of(context.stage.laws, [](const ContactLaw& law) { return law.rolling_friction > 0; });
    context.workers.for_each(tiles, [&](std::size_t tile) {
        scratch_[context.workers.current()].colours_used.resize(slots_.size());
        scratch_[context.workers.current()].tiles_touched.resize(tiles);
        TileBuilder(*this, context, tile, rolls).build();
    });
}

}  // namespace carom::engine
