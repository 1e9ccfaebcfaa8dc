#include "parallel/src/plain_threads.hpp"

#include <utility>

#include "carom/parallel/float_mode.hpp"

namespace carom {
namespace {

/// The loop that this thread is running.
struct Membership {
    const PlainThreads* threads = nullptr;
    unsigned index = 0;
};
thread_local Membership membership;

}  // namespace

void PlainThreads::Signal::send() {
    const std::scoped_lock lock(mutex_);
    sent_ = true;
    changed_.notify_one();
}

void PlainThreads::Signal::await() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return sent_; });
    sent_ = false;
}

PlainThreads::PlainThreads(unsigned count) {
    for (unsigned index = 1; index < count; ++index) {
        Helper& helper = helpers_.emplace_back();
        helper.thread = std::jthread([this, &helper, index] {
            for (helper.start.await(); body_ != nullptr; helper.start.await()) {
                helper.failure = run_share(index);
                helper.done.send();
            }
        });
    }
}

PlainThreads::~PlainThreads() {
    body_ = nullptr;
    for (Helper& helper : helpers_) helper.start.send();
}

unsigned PlainThreads::current() { return membership.index; }

void PlainThreads::run(std::size_t size, Callback<std::size_t> body) {
    if (membership.threads == this) {
        for (std::size_t item = 0; item < size; ++item) body(item);
        return;
    }
    const std::scoped_lock lock(one_loop_at_a_time_);
    size_ = size;
    body_ = &body;
    for (Helper& helper : helpers_) helper.start.send();
    std::exception_ptr failure = run_share(0);
    for (Helper& helper : helpers_) {
        helper.done.await();
        if (helper.failure) failure = std::exchange(helper.failure, nullptr);
    }
    if (failure) std::rethrow_exception(failure);
}

std::exception_ptr PlainThreads::run_share(unsigned index) const {
    const DefaultFloatMode float_mode;
    const Membership outer = std::exchange(membership, {this, index});
    std::exception_ptr failure;
    try {
        for (std::size_t item = index; item < size_; item += helpers_.size() + 1) (*body_)(item);
    } catch (...) {
        failure = std::current_exception();
    }
    membership = outer;
    return failure;
}

}  // namespace carom
