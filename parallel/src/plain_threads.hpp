#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "carom/parallel/float_mode.hpp"
#include "carom/parallel/workers.hpp"

namespace carom {

/// Runs the loops of `Workers` in a build with ThreadSanitizer, which cannot see how a packaged oneTBB synchronises.
///
/// The items are dealt to the threads in turn, and the threads synchronise only with the caller, at the start and the
/// end of a loop. So neighbouring items are always on different threads with no order between them, and a race between
/// them is reported whatever the timing.
class PlainThreads {
public:
    /// The caller of `run` is one of the `count`.
    explicit PlainThreads(unsigned count) : helpers_(count - 1) {
        for (unsigned index = 1; Helper & helper : helpers_) {
            helper.thread = std::jthread([this, &helper, own = index++] {
                for (helper.start.await(); body_ != nullptr; helper.start.await()) {
                    helper.failure = run_items_of(own);
                    helper.done.send();
                }
            });
        }
    }
    ~PlainThreads() {
        body_ = nullptr;
        for (Helper& helper : helpers_) helper.start.send();
    }

    /// The calling thread's index in the loop that it is running, or 0.
    [[nodiscard]] static unsigned current() { return running_.second; }

    /// A loop inside another one of the same threads runs on its caller alone.
    void run(std::size_t size, Callback<std::size_t> body) {
        if (running_.first == this) {
            for (std::size_t item = 0; item < size; ++item) body(item);
            return;
        }
        const std::scoped_lock lock(one_loop_at_a_time_);
        size_ = size;
        body_ = &body;
        for (Helper& helper : helpers_) helper.start.send();
        std::exception_ptr failure = run_items_of(0);
        for (Helper& helper : helpers_) {
            helper.done.await();
            if (helper.failure) failure = std::exchange(helper.failure, nullptr);
        }
        if (failure) std::rethrow_exception(failure);
    }

private:
    /// A binary semaphore. Those of libstdc++ share their waiting lists, which would order unrelated threads.
    struct Signal {
        std::mutex mutex;
        std::condition_variable changed;
        bool sent = false;

        void send() {
            const std::scoped_lock lock(mutex);
            sent = true;
            changed.notify_one();
        }
        void await() {
            std::unique_lock lock(mutex);
            changed.wait(lock, [&] { return std::exchange(sent, false); });
        }
    };

    struct Helper {
        Signal start, done;
        std::exception_ptr failure;
        std::jthread thread;
    };

    [[nodiscard]] std::exception_ptr run_items_of(unsigned index) const {
        const DefaultFloatMode float_mode;
        const auto outer = std::exchange(running_, {this, index});
        std::exception_ptr failure;
        try {
            for (std::size_t item = index; item < size_; item += helpers_.size() + 1) (*body_)(item);
        } catch (...) {
            failure = std::current_exception();
        }
        running_ = outer;
        return failure;
    }

    /// Whose loop the calling thread is running, and its index there.
    static inline thread_local std::pair<const PlainThreads*, unsigned> running_;

    std::mutex one_loop_at_a_time_;
    std::size_t size_ = 0;
    const Callback<std::size_t>* body_ = nullptr;  ///< Null tells the helpers to end.
    std::deque<Helper> helpers_;
};

}  // namespace carom
