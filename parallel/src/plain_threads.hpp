#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "carom/parallel/callback.hpp"

namespace carom {

/// Runs the loops of `Workers` in a build with ThreadSanitizer, which cannot see how a packaged oneTBB synchronises.
///
/// The items are dealt to the threads in turn, and the threads synchronise only with the caller, at the start and the
/// end of a loop. So neighbouring items are always on different threads with no order between them, and a race between
/// them is reported whatever the timing.
class PlainThreads {
public:
    /// The caller of `run` is one of the `count`.
    explicit PlainThreads(unsigned count);
    PlainThreads(const PlainThreads&) = delete;
    PlainThreads& operator=(const PlainThreads&) = delete;
    ~PlainThreads();

    /// The calling thread's index in the loop that it is running, or 0.
    [[nodiscard]] static unsigned current();

    /// A loop inside another one of the same threads runs on its caller alone.
    void run(std::size_t size, Callback<std::size_t> body);

private:
    /// A binary semaphore. Those of libstdc++ share their waiting lists, which would order unrelated threads.
    class Signal {
    public:
        void send();
        void await();

    private:
        std::mutex mutex_;
        std::condition_variable changed_;
        bool sent_ = false;
    };

    struct Helper {
        Signal start, done;
        std::exception_ptr failure;
        std::jthread thread;
    };

    [[nodiscard]] std::exception_ptr run_share(unsigned index) const;

    std::mutex one_loop_at_a_time_;
    std::size_t size_ = 0;
    const Callback<std::size_t>* body_ = nullptr;  ///< Null tells the helpers to end.
    std::deque<Helper> helpers_;
};

}  // namespace carom
