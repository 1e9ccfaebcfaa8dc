#pragma once

#include <cassert>

#include "sim/src/ballistic/cuda/warp_queue.hpp"

// The search for the first of the fixed triangles that each of a squad's chords touches.
//
// Some searches take many times as long as others, so no thread keeps to one. All the tests that are due lie on two
// stacks, of forks and of leaves, and each thread takes one from the top, for whichever chord.
namespace carom::engine::cuda {

template <Warp Threads>
class Walk {
public:
    CAROM_HOST_DEVICE Walk(const FlightJob& job, const Threads& warp, Squad<Threads>& squad, Find* finds)
        : job_(job), tree_(job.fixed.facet_tree.narrow), warp_(warp), squad_(squad), finds_(finds) {}

    /// For the `count` that have been called.
    CAROM_HOST_DEVICE void run(unsigned count) {
        for (unsigned place = warp_.lane; place < count; place += Threads::size) start(place, squad_.called[place]);
        for (forks_ = count; forks_ + leaves_ > 0;) {
            while (forks_ > 0 && leaves_ < Threads::size) test_forks();
            if (leaves_ > 0) test_leaves();
        }

        warp_.gather();
        for (unsigned place = warp_.lane; place < count; place += Threads::size)
            squad_.searches[squad_.called[place]].hit.share = infinity;
        found_ = found_ < Room::most_finds ? found_ : Room::most_finds;
        // A ball has many finds. Its earliest is most often its hit, which then rules out the others unseen.
        // This is a loop so that the long code of the exact sweep is there only once.
        for (unsigned left = earliest | later; left != 0;) {
            const bool earliest_alone = found_ > 2 * count && left != later;
            const unsigned kinds = earliest_alone ? earliest : left;
            sift(kinds);
            left -= kinds;
        }
    }

private:
    using Room = Squad<Threads>;

    /// The two kinds of a chord's finds, a bit each.
    static constexpr unsigned earliest = 1, later = 2;

    /// A thread for which the stack has no task repeats another's, and drops the answer.
    struct Turn : Task {
        bool counts;
    };

    CAROM_HOST_DEVICE Turn take(const Task* stack, unsigned& size, unsigned most = Threads::size) const {
        warp_.gather();
        const unsigned taken = size < most ? size : most;
        size -= taken;
        return {stack[size + (warp_.lane < taken ? warp_.lane : 0)], warp_.lane < taken};
    }

    CAROM_HOST_DEVICE void start(unsigned place, unsigned seat) {
        Traveller& traveller = squad_.travellers[seat];
        squad_.searches[seat].beam = Beam::of(Probe::of(job_.fixed.facet_tree.frame, traveller.cast(job_)));
        squad_.earliest[seat] = ~0U;
        squad_.tasks[place] = Task::of(0, seat);
        traveller.swept = true;
        traveller.need = traveller.near || !job_.fixed.solids.empty() ? Need::landing : Need::coasting;
    }

    CAROM_HOST_DEVICE void test_forks() {
        const Turn turn = take(squad_.tasks, forks_, forks_ <= Room::crowded ? Threads::size : 1);
        const Fork fork = tree_.forks[turn.index()];
        const Beam beam = squad_.searches[turn.seat()].beam;
        unsigned entered = turn.counts ? fork.children() : 0;
        for (unsigned child = 0; child < Fork::width; ++child) {
            const auto [enters, exits] = fork.passage(beam, child, 1);
            if (enters > exits) entered &= ~(1U << child);
        }

        Task* place = make_room(count_bits(entered), fork.bears_leaves());
        for (unsigned child = 0; child < Fork::width; ++child) {
            if ((entered >> child & 1) != 0) *place++ = Task::of(fork.first + child, turn.seat());
        }
    }

    /// Finds each thread its place on one of the stacks. The counts ahead of it are summed a binary digit at a time.
    CAROM_HOST_DEVICE Task* make_room(unsigned count, bool of_leaves) {
        warp_.gather();
        const std::uint32_t with_leaves = warp_.ballot(of_leaves);
        const std::uint32_t ahead = (of_leaves ? with_leaves : ~with_leaves) & earlier_lanes(warp_);
        unsigned place = of_leaves ? Room::most_forks + leaves_ : forks_;
        for (unsigned digit = 1; digit <= Fork::width; digit *= 2)
            place += digit * count_bits(warp_.ballot((count & digit) != 0) & ahead);
        const unsigned totals = warp_.sum(of_leaves ? count << 16 : count);
        forks_ += totals & 0xffff;
        leaves_ += totals >> 16;
        assert(forks_ <= Room::most_forks && leaves_ <= Room::most_leaves);
        return &squad_.tasks[place];
    }

    CAROM_HOST_DEVICE void test_leaves() {
        const Turn turn = take(&squad_.tasks[Room::most_forks], leaves_);
        const unsigned seat = turn.seat();
        const std::uint32_t facet = tree_.items[turn.index()];
        const float share = Leaf(tree_.leaves[turn.index()]).earliest(Beam(squad_.searches[seat].beam));
        const bool may_touch = turn.counts && share <= 1;
        const unsigned place = draw_number(warp_, may_touch, found_);
        if (!may_touch) return;
        lower_atomically(squad_.earliest[seat], std::bit_cast<std::uint32_t>(share));
        if (place < Room::most_finds) {
            finds_[place] = Find{share, Task::of(facet, seat)};
        } else {  // It will search alone, which takes no room.
            squad_.travellers[seat].swept = false;
            squad_.travellers[seat].need = Need::flight;
        }
    }

    /// Tests those finds of some kinds that could still be hits.
    CAROM_HOST_DEVICE void sift(unsigned kinds) {
        for (unsigned first = 0, chosen = 0; first < found_ || chosen > 0;) {
            warp_.gather();
            for (; first < found_ && chosen < Threads::size; first += Threads::size) {
                const bool counts = first + warp_.lane < found_;
                const auto [share, task] = finds_[counts ? first + warp_.lane : first];
                const unsigned kind =
                    std::bit_cast<std::uint32_t>(share) == squad_.earliest[task.seat()] ? earliest : later;
                const bool wanted = counts && (kinds & kind) != 0 && share <= squad_.searches[task.seat()].hit.share;
                const unsigned place = draw_number(warp_, wanted, chosen);
                if (wanted) squad_.tasks[place] = task;
            }
            if (chosen > 0) test_facets(take(squad_.tasks, chosen));
        }
    }

    CAROM_HOST_DEVICE void test_facets(const Turn& turn) {
        const unsigned seat = turn.seat();
        Traveller& traveller = squad_.travellers[seat];
        const Tag tag = job_.fixed.facet_tags[turn.index()];
        const Facet facet = job_.fixed.facets[turn.index()];
        const bool wanted = in_layers(job_.stage, job_.particles.mask[traveller.slot])(tag.collider);
        const Hit hit = sweep(traveller.cast(job_), facet);

        // Of the threads that have an earlier hit for one seat, one writes, and the others compare again.
        TaggedHit& first = squad_.searches[seat].hit;
        bool earlier = turn.counts && wanted && traveller.swept && first.yields_to(hit, tag);
        while (warp_.ballot(earlier) != 0) {
            if (earlier) squad_.claims[seat] = std::uint8_t(warp_.lane);
            warp_.gather();
            if (earlier && squad_.claims[seat] == warp_.lane) {
                first = {hit, tag};
                traveller.need = Need::landing;
            }
            warp_.gather();
            earlier = earlier && first.yields_to(hit, tag);
        }
    }

    const FlightJob& job_;
    const NarrowView& tree_;
    const Threads& warp_;
    Room& squad_;
    Find* finds_;
    unsigned forks_ = 0, leaves_ = 0, found_ = 0;  ///< The same in all the threads.
};

}  // namespace carom::engine::cuda
