#pragma once

namespace carom {

/// A reference to a function object. It needs no template, so it can cross into a vector kernel or another file.
template <typename... Arguments>
struct Callback {
    const void* context;
    void (*call)(const void* context, Arguments... arguments);

    /// `function` must outlive it.
    template <typename Function>
    [[nodiscard]] static Callback to(const Function& function) {
        return {&function, [](const void* erased, Arguments... arguments) {
                    (*static_cast<const Function*>(erased))(arguments...);
                }};
    }

    void operator()(Arguments... arguments) const { call(context, arguments...); }
};

}  // namespace carom
