#include "carom/render/headless.hpp"

#include "carom/render/gl.hpp"
#include "carom/sim/error.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <vector>

namespace carom::render {
namespace {

std::vector<EGLDeviceEXT> graphics_devices() {
    const auto query = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    std::vector<EGLDeviceEXT> devices(32);
    EGLint count = 0;
    if (query != nullptr) query(EGLint(devices.size()), devices.data(), &count);
    devices.resize(std::size_t(count));
    return devices;
}

bool start_context(EGLDisplay display) {
    if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE || eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) return false;
    constexpr std::array wanted{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted.data());
    return context != EGL_NO_CONTEXT && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_TRUE &&
           gl::load(eglGetProcAddress);
}

}  // namespace

HeadlessContext::HeadlessContext() {
    for (EGLDeviceEXT device : graphics_devices()) {
        display_ = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
        if (start_context(display_)) return;
        eglTerminate(display_);
    }
    throw Error(
        "no graphics driver offers OpenGL 3.3 through EGL. Mesa's software renderer will do: on Debian, install "
        "libegl-mesa0 and libgl1-mesa-dri. 'carom run' needs no graphics");
}

HeadlessContext::~HeadlessContext() {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display_);
}

}  // namespace carom::render
