#include "app/src/player/expectation_checker.hpp"

#include "carom/check/checked_run.hpp"

namespace carom::app {

std::vector<Failure> ExpectationChecker::find_failures(const std::stop_token& stop,
                                                       const std::shared_ptr<const Scene>& scene) const {
    using namespace std::chrono_literals;
    const auto head_start_ends = std::chrono::steady_clock::now() + 3s;
    try {
        CheckedRun checked(scene, 1);
        while (!checked.run().finished()) {
            if (stop.stop_requested()) return {};
            if (checked.run().world().steps() > played_ && std::chrono::steady_clock::now() > head_start_ends) {
                std::this_thread::sleep_for(200ms);
            } else {
                checked.advance();
            }
        }
        return checked.failures();
    } catch (const InputError& error) {
        return {{.message = error.cause(), .place = error.place()}};
    } catch (const std::exception& error) {
        return {{.message = error.what()}};
    }
}

void ExpectationChecker::check(const std::shared_ptr<const Scene>& scene) {
    if (scene == scene_) return;
    scene_ = scene;
    failures_.clear();
    pending_ = {};
    thread_ = {};
    if (!scene || scene->expectations.empty()) return;

    std::promise<std::vector<Failure>> promise;
    pending_ = promise.get_future();
    thread_ = std::jthread([this, scene, result = std::move(promise)](const std::stop_token& stop) mutable {
        result.set_value(find_failures(stop, scene));
    });
}

bool ExpectationChecker::take_update() {
    if (!pending_.valid() || pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    failures_ = pending_.get();
    return !failures_.empty();
}

}  // namespace carom::app
