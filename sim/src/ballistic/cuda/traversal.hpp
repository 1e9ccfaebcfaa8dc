#pragma once

#include <cassert>

#include "sim/src/ballistic/cuda/warp_queue.hpp"

// Finds the first static triangle that each chord in a warp's queue touches.
//
// Some traversals take many times as long as others, so a thread is not tied to one. The pending tests lie on two
// shared stacks, one of nodes and one of leaves. Each thread pops a test, whichever chord it belongs to.
namespace carom::engine::cuda {

template <Warp Threads>
class Traversal {
public:
    CAROM_HOST_DEVICE Traversal(const BallisticJob& job, const Threads& warp, WarpQueue<Threads>& queue,
                                CandidateTriangle* candidates)
        : job_(job), bvh_(job.static_body.triangle_bvh.bvh4), warp_(warp), queue_(queue), candidates_(candidates) {}

    /// Sweeps the first `count` of the queue's selected particles.
    CAROM_HOST_DEVICE void run(unsigned count) {
        for (unsigned place = warp_.lane; place < count; place += Threads::size) start(place, queue_.selected[place]);
        for (nodes_ = count; nodes_ + leaves_ > 0;) {
            while (nodes_ > 0 && leaves_ < Threads::size) test_nodes();
            if (leaves_ > 0) test_leaves();
        }

        warp_.sync();
        for (unsigned place = warp_.lane; place < count; place += Threads::size)
            queue_.searches[queue_.selected[place]].hit.fraction = infinity;
        found_ = found_ < Queue::most_candidates ? found_ : Queue::most_candidates;
        // A ball has many candidates. The earliest is usually the hit, so testing it first rules out most others. This
        // is a loop so that the long code of the exact sweep is inlined only once.
        for (unsigned left = earliest | later; left != 0;) {
            const bool earliest_alone = found_ > 2 * count && left != later;
            const unsigned kinds = earliest_alone ? earliest : left;
            test_candidates(kinds);
            left -= kinds;
        }
    }

private:
    using Queue = WarpQueue<Threads>;

    /// The two kinds of a chord's candidates, as bits.
    static constexpr unsigned earliest = 1, later = 2;

    /// A thread for which the stack has no task repeats the first thread's, and ignores the answer.
    struct PoppedTask : Task {
        bool valid;
    };

    CAROM_HOST_DEVICE PoppedTask pop(const Task* stack, unsigned& size, unsigned most = Threads::size) const {
        warp_.sync();
        const unsigned taken = size < most ? size : most;
        size -= taken;
        return {stack[size + (warp_.lane < taken ? warp_.lane : 0)], warp_.lane < taken};
    }

    CAROM_HOST_DEVICE void start(unsigned place, unsigned entry) {
        QueuedParticle& particle = queue_.particles[entry];
        queue_.searches[entry].ray = SlabRay::of(BvhRay::of(job_.static_body.triangle_bvh.frame, particle.chord(job_)));
        queue_.earliest[entry] = ~0U;
        queue_.tasks[place] = Task::of(0, entry);
        particle.swept = true;
        particle.work = particle.near || !job_.static_body.solids.empty() ? Work::resolve : Work::integrate;
    }

    CAROM_HOST_DEVICE void test_nodes() {
        const PoppedTask task = pop(queue_.tasks, nodes_, nodes_ <= Queue::long_stack ? Threads::size : 1);
        const Bvh4Node node = bvh_.nodes[task.index()];
        const SlabRay ray = queue_.searches[task.entry()].ray;
        unsigned entered = task.valid ? node.children() : 0;
        for (unsigned child = 0; child < Bvh4Node::width; ++child) {
            const auto [enters, exits] = node.slab_test(ray, child, 1);
            if (enters > exits) entered &= ~(1U << child);
        }

        Task* place = reserve_tasks(count_bits(entered), node.has_leaves());
        for (unsigned child = 0; child < Bvh4Node::width; ++child) {
            if ((entered >> child & 1) != 0) *place++ = Task::of(node.first + child, task.entry());
        }
    }

    /// Reserves `count` places on one of the stacks for each thread, by a prefix sum with one ballot for each bit.
    CAROM_HOST_DEVICE Task* reserve_tasks(unsigned count, bool of_leaves) {
        warp_.sync();
        const std::uint32_t with_leaves = warp_.ballot(of_leaves);
        const std::uint32_t ahead = (of_leaves ? with_leaves : ~with_leaves) & earlier_lanes(warp_);
        unsigned place = of_leaves ? Queue::most_nodes + leaves_ : nodes_;
        for (unsigned digit = 1; digit <= Bvh4Node::width; digit *= 2)
            place += digit * count_bits(warp_.ballot((count & digit) != 0) & ahead);
        const unsigned totals = warp_.sum(of_leaves ? count << 16 : count);
        nodes_ += totals & 0xffff;
        leaves_ += totals >> 16;
        assert(nodes_ <= Queue::most_nodes && leaves_ <= Queue::most_leaves);
        return &queue_.tasks[place];
    }

    CAROM_HOST_DEVICE void test_leaves() {
        const PoppedTask task = pop(&queue_.tasks[Queue::most_nodes], leaves_);
        const unsigned entry = task.entry();
        const std::uint32_t triangle = bvh_.items[task.index()];
        const float fraction = Bvh4Leaf(bvh_.leaves[task.index()]).earliest(SlabRay(queue_.searches[entry].ray));
        const bool may_touch = task.valid && fraction <= 1;
        const unsigned place = reserve_index(warp_, may_touch, found_);
        if (!may_touch) return;
        min_atomically(queue_.earliest[entry], std::bit_cast<std::uint32_t>(fraction));
        if (place < Queue::most_candidates) {
            candidates_[place] = CandidateTriangle{fraction, Task::of(triangle, entry)};
        } else {  // The general code needs no room for candidates.
            queue_.particles[entry].swept = false;
            queue_.particles[entry].work = Work::general;
        }
    }

    /// Tests the candidates of the given kinds that could still be hits.
    CAROM_HOST_DEVICE void test_candidates(unsigned kinds) {
        for (unsigned first = 0, chosen = 0; first < found_ || chosen > 0;) {
            warp_.sync();
            for (; first < found_ && chosen < Threads::size; first += Threads::size) {
                const bool valid = first + warp_.lane < found_;
                const auto [fraction, task] = candidates_[valid ? first + warp_.lane : first];
                const unsigned kind =
                    std::bit_cast<std::uint32_t>(fraction) == queue_.earliest[task.entry()] ? earliest : later;
                const bool wanted =
                    valid && (kinds & kind) != 0 && fraction <= queue_.searches[task.entry()].hit.fraction;
                const unsigned place = reserve_index(warp_, wanted, chosen);
                if (wanted) queue_.tasks[place] = task;
            }
            if (chosen > 0) test_triangles(pop(queue_.tasks, chosen));
        }
    }

    CAROM_HOST_DEVICE void test_triangles(const PoppedTask& task) {
        const unsigned entry = task.entry();
        QueuedParticle& particle = queue_.particles[entry];
        const Tag tag = job_.static_body.triangle_tags[task.index()];
        const Triangle triangle = job_.static_body.triangles[task.index()];
        const bool wanted = in_layers(job_.stage, job_.particles.mask[particle.slot])(tag.collider);
        const Hit hit = sweep(particle.chord(job_), triangle);

        // If several threads have an earlier hit for one entry, one of them writes it and the others compare again.
        TaggedHit& first = queue_.searches[entry].hit;
        bool earlier = task.valid && wanted && particle.swept && first.yields_to(hit, tag);
        while (warp_.ballot(earlier) != 0) {
            if (earlier) queue_.claims[entry] = std::uint8_t(warp_.lane);
            warp_.sync();
            if (earlier && queue_.claims[entry] == warp_.lane) {
                first = {hit, tag};
                particle.work = Work::resolve;
            }
            warp_.sync();
            earlier = earlier && first.yields_to(hit, tag);
        }
    }

    const BallisticJob& job_;
    const Bvh4View& bvh_;
    const Threads& warp_;
    Queue& queue_;
    CandidateTriangle* candidates_;
    unsigned nodes_ = 0, leaves_ = 0, found_ = 0;  ///< The same in all the threads.
};

}  // namespace carom::engine::cuda
