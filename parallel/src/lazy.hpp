#pragma once

#include <atomic>
#include <mutex>

namespace carom {

/// A cached value that is computed when it is first needed, even by readers on several threads. A copy starts stale.
template <typename Value>
class Lazy {
public:
    Lazy() = default;
    Lazy(const Lazy& /*other*/) {}
    Lazy& operator=(const Lazy&) = delete;
    ~Lazy() = default;

    void invalidate() { fresh_ = false; }

    template <typename Update>
    const Value& get(const Update& update) const {
        if (!fresh_.load(std::memory_order_acquire)) {
            const std::scoped_lock lock(mutex_);
            if (!fresh_) update(value_);
            fresh_.store(true, std::memory_order_release);
        }
        return value_;
    }

private:
    mutable Value value_;
    mutable std::mutex mutex_;
    mutable std::atomic<bool> fresh_ = false;
};

}  // namespace carom
