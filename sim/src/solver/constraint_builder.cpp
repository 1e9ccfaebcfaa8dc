// Lays the members' contacts out for the solver.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {
namespace {

struct LaneOfGroup {
    unsigned lane;

    [[nodiscard]] double get(const Lanes& lanes) const { return lanes[lane]; }
    void put(Lanes& lanes, double value) const { lanes[lane] = float(value); }
};

/// Those of a lane that changes nothing.
constexpr Numbers<double> idle_numbers{{1, 0, 0}, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0};

}  // namespace

/// Gives each of a tile's contacts a lane, in a group in which neither of its particles has another, and fills it.
class Bed::TileBuilder {
public:
    TileBuilder(Bed& bed, const Context& context, std::size_t tile)
        : bed_(bed),
          context_(context),
          stage_(context.stage),
          tile_(bed.tiles_[tile]),
          ledger_(bed.ledgers_[tile]),
          scratch_(bed.scratch_[context.workers.current()]),
          first_(first_of(tile)),
          end_(bed.end_of(tile)),
          sub_step_(context.stage.duration / sub_steps),
          step_fall_(length(stage_.gravity) * square(stage_.dt)) {}

    void build() {
        tile_.blows.clear();
        ledger_.nothing = add_spot({});
        find_walls();
        if (ledger_.near.size > 16 * (end_ - first_)) shuffle_pairs();
        deal();
        const PairSources sources{stage_,
                                  bed_.members_.data(),
                                  bed_.identities_.data(),
                                  context_.bonds.states.data(),
                                  bed_.partners_.data(),
                                  sub_step_};
        for (std::uint32_t group = 0; group < ledger_.notes.size(); ++group) {
            if (group + 1 < ledger_.notes.size()) prefetch(&tile_.groups[group + 1]);
            GroupNotes& notes = ledger_.notes[group];
            with_simd(
                [&](auto simd) { fill_pairs<simd()>(sources, tile_.groups[group], tile_.rolling_of(group), notes); });
            for_lanes(notes.odd, [&](unsigned lane) { review_pair({group, lane}); });
            idle_spare_lanes(group);
        }
        for (std::size_t wall = 0; wall < ledger_.walls.size(); ++wall)
            fill_wall(ledger_.walls[wall].place, scratch_.walls[wall].second);
    }

    /// Adds a pair that has come near during the solve.
    void add_pair(std::uint32_t a, std::uint32_t b) {
        const auto fits = [&](std::uint32_t group) {
            if (ledger_.notes[group].size == ContactGroup::width) return false;
            unsigned clashes = 0;
            for (unsigned lane = 0; lane < ContactGroup::width; ++lane) {
                for (const std::uint32_t taken : {tile_.groups[group].a[lane], tile_.groups[group].b[lane]})
                    clashes += unsigned(taken == a) + unsigned(taken == b);
            }
            return clashes == 0;
        };
        auto group = std::uint32_t(ledger_.notes.size());
        const std::uint32_t oldest = group - std::min(group, 64U);
        while (group > oldest && !fits(group - 1)) --group;
        if (group-- == oldest) {
            group = add_groups(1);
            idle_spare_lanes(group);
        }

        const Place place = seat(group, a, b);
        const Identity &one = bed_.identities_[body_at(a)], &two = bed_.identities_[body_at(b)];
        const ContactLaw& law = stage_.law(one.material, two.material);
        Member moved = bed_.members_[body_at(a)];
        moved.position += cast<double>(bed_.histories_[body_at(a)].travel - bed_.histories_[body_at(b)].travel);
        fill(place, pair_numbers(stage_, moved, bed_.members_[body_at(b)]), law, {});
        review_pair(place);
    }

private:
    /// Returns its offset.
    std::uint32_t add_spot(const SolverBody& spot) {
        const std::uint32_t body = std::atomic_ref(bed_.body_count_).fetch_add(1, std::memory_order_relaxed);
        bed_.bodies_[body] = spot;
        return offset_of(body);
    }

    /// How far off a collider may be that a member comes to touch.
    [[nodiscard]] double wall_range(const Member& member, const Margins& margins) const {
        const double own = margins.radius + length(member.velocity) * stage_.duration;
        double lookout = max(max(2 * tolerance::lookout * member.radius, step_fall_), margins.touch);
        visit_props(stage_, {member.position, {}, own + lookout}, [&](const Prop& prop) {
            if (prop.moves && !prop.senses && prop.travel < infinity)
                lookout = max(lookout, min(prop.travel, 8 * member.radius));
        });
        return own + lookout;
    }

    void find_walls() {
        const ParticlesView& particles = context_.particles;
        Bundle& bundle = scratch_.bundle;
        std::array<Mask, SolverTile::size> masks;
        const std::span balls = bundle.reset(end_ - first_);
        for (std::uint32_t body = first_; body < end_; ++body) {
            const Member& member = bed_.members_[body];
            const Margins margins(stage_, {.radius = member.radius}, member.position);
            const double range = wall_range(member, margins);
            balls[body - first_] = ball_around(stage_, member.position, range);
            masks[body - first_] = bed_.identities_[body].mask;
            context_.bonds.prefetch_run(bed_.identities_[body].bonds.first);
            prefetch(&bed_.partners_[bed_.identities_[body].bonds.first]);
            bed_.guards_[bed_.identities_[body].slot] =
                margins.guard(range, max(tolerance::give * member.radius, margins.slack));
        }
        bundle.look_around(stage_, masks);

        scratch_.walls.clear();
        for (std::uint32_t body = first_; body < end_; ++body) {
            const std::uint32_t slot = bed_.identities_[body].slot;
            if (bundle.is_alone(body - first_) && particles.supports[slot].empty()) continue;
            const Ball ball = particles.ball_at(slot);
            const Vec3d& position = bed_.members_[body].position;
            const Margins margins(stage_, ball, position);
            const NearSet near = bundle.near(stage_, body - first_, margins.slack, ball.mask);
            review_supports(stage_, ball, position, near, particles.supports[slot],
                            context_.journals.mine(context_.workers));
            if (near.count == 0) continue;
            bed_.guards_[slot] =
                margins.guard(near.items[0].distance, max(tolerance::give * ball.radius, margins.slack));
            for (const TaggedNearest& surface : near) scratch_.walls.emplace_back(body, surface);
        }
    }

    /// Returns the first of them.
    std::uint32_t add_groups(std::size_t count) {
        const std::size_t first = ledger_.notes.size(), size = first + count;
        ledger_.notes.resize(size);
        tile_.groups.resize(size);
        tile_.rolling.resize(bed_.rolls_ ? size : 0);
        return std::uint32_t(first);
    }

    Place seat(std::uint32_t group, std::uint32_t a, std::uint32_t b) {
        GroupNotes& notes = ledger_.notes[group];
        const unsigned lane = notes.size++;
        notes.pairs |= LaneSet(b != ledger_.nothing) << lane;
        tile_.groups[group].a[lane] = a;
        tile_.groups[group].b[lane] = b;
        ++tile_.contacts;
        return {group, lane};
    }

    /// Balls that overlap by the dozen come with all their pairs in a row, and each of those would take a group.
    void shuffle_pairs() {
        BodyPairs& pairs = ledger_.near;
        std::uint64_t stride = pairs.size * std::uint64_t{618} / 1000;
        while (std::gcd(stride, std::uint64_t{pairs.size}) != 1) ++stride;
        scratch_.near.assign(pairs);
        for (std::uint32_t pair = 0; pair < pairs.size; ++pair) {
            pairs.a[pair] = scratch_.near.a[pair * stride % pairs.size];
            pairs.b[pair] = scratch_.near.b[pair * stride % pairs.size];
        }
    }

    /// Deals the contacts in turn to just enough groups, so that all fill evenly and the last contacts still find one.
    /// A body has one bit for each group, so there are up to 64 at a time.
    void deal() {
        const BodyPairs& pairs = ledger_.near;
        const std::size_t walls = scratch_.walls.size(), count = walls + pairs.size;
        const auto ends_of = [&](std::size_t index) {
            return index < walls
                       ? std::pair(offset_of(scratch_.walls[index].first), offset_of(scratch_.walls[index].first))
                       : std::pair(pairs.a[index - walls], pairs.b[index - walls]);
        };
        scratch_.groups_used.resize(bed_.size_);
        std::uint64_t* const used = scratch_.groups_used.data();
        // Room for a usual tile from the start. Growing by steps would leave the heap full of holes.
        tile_.groups.reset((end_ - first_) / 10);
        ledger_.notes.clear();
        ledger_.walls.clear();
        add_groups(0);
        tile_.contacts = 0;
        for (std::size_t next = 0; next < count;) {
            const std::size_t first = next;
            auto groups = unsigned(std::min<std::size_t>((count - next) * 33 / 32 / ContactGroup::width + 1, 64));
            const std::uint32_t base = add_groups(groups);
            std::uint64_t open = ~std::uint64_t{0} >> (64 - groups);
            for (unsigned turn = 0; next < count; ++next, turn = turn + 1 < groups ? turn + 1 : 0) {
                const auto [a, b] = ends_of(next);
                prefetch(&bed_.members_[body_at(b)]);
                prefetch(&bed_.identities_[body_at(b)]);
                std::uint64_t free = open & ~(used[body_at(a)] | used[body_at(b)]);
                if (free == 0) {
                    if (groups == 64) break;
                    open |= free = std::uint64_t{1} << groups++;
                    add_groups(1);
                }
                const unsigned group = (unsigned(std::countr_zero(std::rotr(free, int(turn)))) + turn) % 64;
                used[body_at(a)] |= std::uint64_t{1} << group;
                used[body_at(b)] |= std::uint64_t{1} << group;
                const Place place = seat(base + group, a, next < walls ? ledger_.nothing : b);
                open &= ~(std::uint64_t{place.lane + 1 == ContactGroup::width} << group);
                if (next < walls) ledger_.walls.push_back({place, scratch_.walls[next].second.tag});
            }
            for (std::size_t index = first; index < next; ++index)
                used[body_at(ends_of(index).first)] = used[body_at(ends_of(index).second)] = 0;
        }
    }

    void idle_spare_lanes(std::uint32_t group) {
        for (unsigned lane = ledger_.notes[group].size; lane < ContactGroup::width; ++lane) {
            tile_.groups[group].a[lane] = tile_.groups[group].b[lane] = ledger_.nothing;
            fill({group, lane}, idle_numbers, {}, {});
        }
    }

    /// Parts centres that coincide, and notes a blow.
    void review_pair(Place place) {
        ContactGroup& group = tile_.groups[place.group];
        const std::uint32_t a = body_at(group.a[place.lane]), b = body_at(group.b[place.lane]);
        const Identity &one = bed_.identities_[a], &two = bed_.identities_[b];
        const Numbers contact = pair_numbers(stage_, bed_.members_[a], bed_.members_[b]);
        if (contact.coincides()) {
            const Vec3d normal = parting_direction(stage_, one.id, two.id);
            for (int axis = 0; axis < 3; ++axis) group.normal[axis][place.lane] = float(normal[axis]);
        } else if ((ledger_.notes[place.group].bonded >> place.lane & 1) == 0 && !is_braced(a) && !is_braced(b)) {
            note_blow(place, {no_index}, contact, stage_.law(one.material, two.material));
        }
    }

    [[nodiscard]] bool is_braced(std::uint32_t body) const {
        return bed_.members_[body].inertia != context_.particles.mass[bed_.identities_[body].slot];
    }

    /// A collider's triangles come and go, so its bond is known by its normal. Each is given out once.
    [[nodiscard]] std::optional<BondState> take_wall_bond(BondRange run, const TaggedNearest& wall) const {
        BondState* best = nullptr;
        double likeness = 0.99;
        for (BondState& bond : context_.bonds.of(run)) {
            const double alike = dot(cast<double>(bond.normal), wall.normal);
            if (!bond.pair && bond.other == wall.tag.collider && alike > likeness) best = &bond, likeness = alike;
        }
        if (best == nullptr) return std::nullopt;
        const BondState taken = *best;
        best->normal = {};
        return taken;
    }

    void fill_wall(Place place, const TaggedNearest& wall) {
        ContactGroup& group = tile_.groups[place.group];
        const std::uint32_t body = body_at(group.a[place.lane]);
        const Member& member = bed_.members_[body];
        const Surface& surface = stage_.surfaces[wall.tag.collider];

        Vec3d carried;
        if (stage_.moves(surface) || surface.belt != no_index) {
            if (std::exchange(placed_prop_, surface.prop) != surface.prop)
                placements_ = {stage_.place(surface, 0), stage_.place(surface, stage_.duration)};
            const auto& [start, end] = placements_;
            const Vec3d foot = wall.foot(member.position);
            carried = (end.to_world(start.to_body(foot)) - foot) / stage_.duration;
            // The solver adds a rim's velocity to its body's, so that is taken off here.
            const Vec3d rim = (start.spin + end.spin) * (member.radius / 2);
            const Vec3d velocity = carried + stage_.belt_velocity(surface, wall.normal) + cross(wall.normal, rim);
            group.b[place.lane] =
                add_spot({cast<float>(velocity), 0, cast<float>(rim), 0, cast<float>(carried * sub_step_), {}});
        }

        // An edge curves only across itself, so what counts is the way that the particle is going.
        const Vec3d sideways = reject(member.velocity - carried, wall.normal);
        const double along = square(dot(sideways, wall.axis)) / (length_squared(sideways) + 1e-300);
        const double radius = max(member.radius, stage_.skin(member.position));
        const Numbers<double> contact{
            .normal = wall.normal,
            .gap = wall.distance - radius,
            .curvature = member.radius > 0 ? clamp(wall.curvature * (1 - along), -2 / radius, 2 / radius) : 0,
            .size = radius,
            .approach = dot(carried - member.velocity, wall.normal),
            .share_a = 1,
            .share_b = 0,
            .mass = member.inertia,
            .response_a = spin_response_of(member.radius),
            .response_b = 0,
            .lever_a = 1,
            .lever_b = 1};
        const ContactLaw& law = stage_.law(bed_.identities_[body].material, surface.material);
        const std::optional<BondState> bond = take_wall_bond(bed_.identities_[body].bonds, wall);
        fill(place, contact, law, bond.value_or(BondState{}));
        if (!bond && !is_braced(body)) note_blow(place, wall.tag, contact, law);
    }

    void note_blow(Place place, const Tag& tag, const Numbers<double>& contact, const ContactLaw& law) {
        if (!contact.closes(stage_.duration) || contact.approach <= resting_speed(stage_, law, contact.normal, true))
            return;
        tile_.blows.push_back({place, tag, float(max(contact.gap, 0.0) / contact.approach), float(contact.approach),
                               float(law.restitution)});
    }

    void fill(Place place, const Numbers<double>& contact, const ContactLaw& law, const BondState& bond) {
        ContactGroup& group = tile_.groups[place.group];
        RollingGroup* rolling = tile_.rolling_of(place.group);
        put_law(law, group, rolling, place.lane);
        put_forces(bond, 1, group, rolling, place.lane);
        write_numbers(contact, sub_step_, group, rolling, LaneOfGroup{place.lane});
    }

    Bed& bed_;
    const Context& context_;
    const Stage& stage_;
    SolverTile& tile_;
    Ledger& ledger_;
    Scratch& scratch_;
    std::uint32_t first_, end_;
    double sub_step_, step_fall_;
    std::uint32_t placed_prop_ = no_index;
    std::array<Placement, 2> placements_{};  ///< Of that prop, at the start and the end.
};

void Bed::list_partners(const Context& context) {
    const std::span<const BondState> bonds = context.bonds.states;
    partners_.reset(bonds.size() + group_size);
    std::fill_n(&partners_[bonds.size()], group_size, no_index);
    context.workers.for_ranges(bonds.size(), 8192, [&](std::size_t first, std::size_t end) {
        for (std::size_t bond = first; bond < end; ++bond)
            partners_[bond] = bonds[bond].pair ? bonds[bond].other : no_index;
    });
}

void Bed::find_contacts(const Context& context, const Census& census) {
    const Stage& stage = context.stage;
    scratch_.resize(context.workers.count());
    rolls_ = std::ranges::any_of(stage.laws, [](const ContactLaw& law) { return law.rolling_friction > 0; });

    choose_members(context, census);
    tiles_.resize((size_ + SolverTile::size - 1) / SolverTile::size);
    ledgers_.resize(tiles_.size());
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) { find_pairs(context, tile); });
    brace_light_members(context, census);
    list_partners(context);
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) { TileBuilder(*this, context, tile).build(); });
}

/// Gives lanes to those of a tile's watched pairs that may touch in the next sub-steps.
void Bed::watch_pairs(const Context& context, std::size_t tile) {
    const BodyPairs& near = take_near(context, ledgers_[tile].watched, 0);
    if (near.size == 0) return;
    TileBuilder builder(*this, context, tile);
    for (std::uint32_t pair = 0; pair < near.size; ++pair) builder.add_pair(near.a[pair], near.b[pair]);
}

}  // namespace carom::engine
