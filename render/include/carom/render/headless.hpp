#pragma once

namespace carom::render {

/// An OpenGL 3.3 context that needs no display. It is current on this thread while it lives.
class HeadlessContext {
public:
    /// Takes the first graphics card that works, and else Mesa's software renderer. Throws `Error` if there is neither.
    HeadlessContext();
    HeadlessContext(const HeadlessContext&) = delete;
    HeadlessContext& operator=(const HeadlessContext&) = delete;
    ~HeadlessContext();

private:
    void* display_ = nullptr;
};

}  // namespace carom::render
