#include "carom/check/event_diff.hpp"

#include <array>
#include <deque>
#include <limits>
#include <unordered_map>
#include <utility>

namespace carom {
namespace {

/// A bit for each `EventField` that differs.
unsigned differing_bits(const Event& a, const Event& b, double tolerance) {
    // A tolerance relative to zero would forgive no rounding error, so times, lengths and speeds count as at least this
    // large. Impulses do not, as those of very light particles really are smaller.
    constexpr double least = 1e-6;
    const auto apart = [&](double x, double y, double floor) {
        return abs(x - y) > tolerance * max(max(abs(x), abs(y)), floor);
    };
    const auto vectors_apart = [&](const Vec3d& x, const Vec3d& y) {
        return max_norm(x - y) > tolerance * max(max(max_norm(x), max_norm(y)), least);
    };
    const std::array differs{apart(a.time, b.time, least),    a.feature != b.feature,
                             vectors_apart(a.point, b.point), vectors_apart(a.normal, b.normal),
                             apart(a.speed, b.speed, least),  apart(a.impulse, b.impulse, 0)};
    unsigned bits = 0;
    for (std::size_t field = 0; field < differs.size(); ++field) bits |= unsigned(differs[field]) << field;
    return bits;
}

/// What identifies a contact: the kind of event and its two participants.
struct ContactKey {
    EventKind kind;
    ParticleId particle, other;
    std::string collider;

    explicit ContactKey(const NamedEvent& event)
        : kind(event.kind), particle(event.particle), other(event.pair ? event.other : 0), collider(event.collider) {}
    bool operator==(const ContactKey&) const = default;

    struct Hash {
        std::size_t operator()(const ContactKey& key) const {
            const std::uint64_t ids = (std::uint64_t{key.particle} << 32 | key.other) * 0x9e3779b97f4a7c15;
            return (ids + std::size_t(key.kind)) ^ std::hash<std::string>{}(key.collider);
        }
    };
};

/// Walks through two lists in time order, and pairs their events. An event that has no equal yet waits in a window,
/// linked to the other waiting events of the same contact. It is counted as shifted, missing or extra when a later
/// event of that contact matches, or when the window is full.
class EventAligner {
public:
    explicit EventAligner(double tolerance) : tolerance_(tolerance) {}

    EventDiff run(const EventSource& source_a, const EventSource& source_b) {
        std::optional<NamedEvent> a = source_a(), b = source_b();
        while (a || b) {
            if (a && b && ContactKey(*a) == ContactKey(*b) && differing_bits(*a, *b, tolerance_) == 0) {
                agree(std::move(*a), next_number());
                a = source_a();
                b = source_b();
            } else if (a && (!b || a->time <= b->time)) {
                arrive(0, std::move(*a));
                a = source_a();
            } else {
                arrive(1, std::move(*b));
                b = source_b();
            }
            shrink_window(diff_window);
        }
        shrink_window(0);
        return std::move(diff_);
    }

private:
    /// Waiting events are numbered in order of arrival.
    using Number = std::uint64_t;
    static constexpr Number none = std::numeric_limits<Number>::max();

    struct Waiting {
        NamedEvent event;
        Number older = none, newer = none;
        std::uint8_t side = 0;
        bool settled = false;
    };
    struct Chain {
        Number oldest = none, newest = none;
    };
    using Chains = std::array<Chain, 2>;

    [[nodiscard]] Waiting& at(Number number) { return window_[number - first_number_]; }
    [[nodiscard]] Number next_number() const { return first_number_ + window_.size(); }

    void arrive(std::uint8_t side, NamedEvent event) {
        Chains& chains = chains_[ContactKey(event)];
        // Rounding can swap events that are almost simultaneous, so its equal may be waiting already.
        constexpr int most_tries = 64;
        Number twin = chains[1 - side].newest;
        for (int tries = 0; twin != none && tries < most_tries; twin = at(twin).older, ++tries) {
            const unsigned bits = differing_bits(at(twin).event, event, tolerance_);
            if (bits & (1U << unsigned(EventField::time))) break;
            if (bits != 0) continue;
            unchain(chains, twin);
            return agree(std::move(event), twin);
        }

        if (window_.empty() && !diff_.first) context_.assign(agreed_.begin(), agreed_.end());
        Chain& chain = chains[side];
        const Number number = next_number();
        window_.push_back({std::move(event), chain.newest, none, side});
        (chain.newest == none ? chain.oldest : at(chain.newest).newer) = number;
        chain.newest = number;
    }

    /// Counts a match. A waiting event from well before it cannot pair with one from after it, so it is settled now.
    void agree(NamedEvent event, Number number) {
        ++diff_.same;
        if (const auto found = chains_.empty() ? chains_.end() : chains_.find(ContactKey(event));
            found != chains_.end()) {
            for (Number oldest = 0;
                 (oldest = oldest_of(found->second)) < number && !simultaneous(at(oldest).event, event);) {
                settle(found->second, oldest);
            }
            if (oldest_of(found->second) == none) chains_.erase(found);
        }
        if (diff_.first) return;
        constexpr std::size_t context_size = 3;
        agreed_.push_back(std::move(event));
        if (agreed_.size() > context_size) agreed_.pop_front();
    }

    [[nodiscard]] bool simultaneous(const Event& a, const Event& b) const {
        return (differing_bits(a, b, tolerance_) & (1U << unsigned(EventField::time))) == 0;
    }

    [[nodiscard]] static Number oldest_of(const Chains& chains) { return std::min(chains[0].oldest, chains[1].oldest); }

    void shrink_window(std::size_t size) {
        while (!window_.empty() && (window_.size() > size || window_.front().settled)) {
            if (!window_.front().settled) {
                const auto found = chains_.find(ContactKey(window_.front().event));
                settle(found->second, first_number_);
                if (oldest_of(found->second) == none) chains_.erase(found);
            }
            window_.pop_front();
            ++first_number_;
        }
    }

    /// Pairs a contact's oldest waiting event with the oldest one from the other list. If the next event from its own
    /// list is nearer in time to that one, it is left unpaired instead.
    void settle(Chains& chains, Number number) {
        const Waiting& own = at(number);
        Number twin = chains[1 - own.side].oldest;
        if (twin != none && own.newer != none) {
            const double time = at(twin).event.time;
            if (abs(at(own.newer).event.time - time) < abs(own.event.time - time)) twin = none;
        }
        ++(twin != none ? diff_.shifted : own.side == 0 ? diff_.missing : diff_.extra);
        if (number < first_difference_) {
            first_difference_ = number;
            diff_.first = {.before = context_};
            (own.side == 0 ? diff_.first->a : diff_.first->b) = own.event;
            if (twin != none) (own.side == 0 ? diff_.first->b : diff_.first->a) = at(twin).event;
        }
        unchain(chains, number);
        if (twin != none) unchain(chains, twin);
    }

    void unchain(Chains& chains, Number number) {
        Waiting& waiting = at(number);
        Chain& chain = chains[waiting.side];
        (waiting.older == none ? chain.oldest : at(waiting.older).newer) = waiting.newer;
        (waiting.newer == none ? chain.newest : at(waiting.newer).older) = waiting.older;
        waiting.settled = true;
    }

    double tolerance_;
    EventDiff diff_;
    std::deque<Waiting> window_;
    Number first_number_ = 0, first_difference_ = none;
    std::unordered_map<ContactKey, Chains, ContactKey::Hash> chains_;
    std::deque<NamedEvent> agreed_;
    std::vector<NamedEvent> context_;
};

}  // namespace

void validate_tolerance(double tolerance) {
    if (!(tolerance >= 0 && tolerance < 1)) throw Error("the tolerance is relative, and must be from 0 to below 1");
}

std::vector<EventField> differing_fields(const Event& a, const Event& b, double tolerance) {
    std::vector<EventField> fields;
    for (unsigned bits = differing_bits(a, b, tolerance), field = 0; bits != 0; bits >>= 1, ++field) {
        if (bits & 1) fields.push_back(EventField(field));
    }
    return fields;
}

EventDiff diff_events(const EventSource& a, const EventSource& b, double tolerance) {
    validate_tolerance(tolerance);
    return EventAligner(tolerance).run(a, b);
}

}  // namespace carom
