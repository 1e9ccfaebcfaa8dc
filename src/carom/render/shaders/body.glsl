// A collider's triangles. Creases and the wireframe are drawn on the faces, so they need no lines of their own.

uniform mat4 from_model;

#ifdef VERTEX

layout(location = 0) in vec3 model_point;
layout(location = 1) in vec4 model_normal;  // The last number holds a bit for each side that is a crease.

out vec3 point, smooth_normal, weights;
flat out vec3 creases;

void main() {
    point = (from_model * vec4(model_point, 1)).xyz;
    smooth_normal = normalize(mat3(from_model) * model_normal.xyz);
    weights = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2)));
    creases = vec3(notEqual(ivec3(model_normal.w) & ivec3(1, 2, 4), ivec3(0)));
    gl_Position = projection * vec4(point, 1);
}

#else

uniform vec4 colour;
uniform uint id;
uniform bool see_through, selected, wireframe;

in vec3 point, smooth_normal, weights;
flat in vec3 creases;

// How much of this pixel lies on the line along one of the chosen sides.
float line_along(vec3 sides) {
    vec3 pixels = weights / max(fwidth(weights), 1e-9);
    vec3 cover = sides * clamp(0.5 + 0.7 * dot_size - pixels, 0.0, 1.0);
    return max(cover.x, max(cover.y, cover.z));
}

void main() {
#ifdef PICTURE
    float line = max(line_along(creases), wireframe ? 0.6 * line_along(vec3(1)) : 0.0);
    vec3 normal = normalize(gl_FrontFacing ? smooth_normal : -smooth_normal);
    vec3 paint = selected ? mix(colour.rgb, selection_colour, 0.4) : colour.rgb;
    if (see_through) {
        // Like glass, it shows most where it turns away from the eye.
        float grazing = pow(1.0 - abs(dot(normal, sight_line(point))), 3.0);
        vec3 glass = mix(shade(paint, point, normal, 0.3, 1.0), selected ? selection_colour : sqrt(paint), line);
        fragment = vec4(glass, mix(colour.a * (1.0 + 1.5 * grazing), 0.6, line));
    } else {
        vec3 solid = shade(paint, point, normal, 0.08, sunlight(point, normal));
        fragment = vec4(mix(solid, selected ? selection_colour : solid * 0.6, line), 1);
    }
#elif defined(PICK)
    picked = uvec2(collider_kind, id);
#endif
    if (is_cut(point)) discard;
}

#endif
