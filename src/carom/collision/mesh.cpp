#include "carom/collision/mesh.hpp"
