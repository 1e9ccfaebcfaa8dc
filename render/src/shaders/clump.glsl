// The mesh of a clump, instanced once for each particle of that shape.

#ifdef VERTEX

layout(location = 0) in vec3 model_point;
layout(location = 1) in vec3 model_normal;
layout(location = 2) in vec4 place;  // The centre of the model's box, and its scale.
layout(location = 3) in vec4 turn;
layout(location = 4) in vec4 paint;
layout(location = 5) in uint particle;

uniform bool see_through;  // Whether this pass draws the translucent clumps or the opaque ones.

out vec3 point, smooth_normal;
flat out vec4 colour;
flat out uint id;

vec3 to_view(vec3 own) { return mat3(from_frame) * (own + 2.0 * cross(turn.xyz, cross(turn.xyz, own) + turn.w * own)); }

void main() {
    vec3 centre = (from_frame * vec4(place.xyz, 1)).xyz;
    point = centre + to_view(model_point * place.w * ball_scale);
    smooth_normal = normalize(to_view(model_normal));
    colour = paint;
    id = particle;

    bool hidden = is_cut(centre) || paint.a == 0.0 || (paint.a < 1.0) != see_through;
    gl_Position = hidden ? vec4(0, 0, 2, 1) : projection * vec4(point, 1);
}

#else

in vec3 point, smooth_normal;
flat in vec4 colour;
flat in uint id;

void main() {
#ifdef PICTURE
    vec3 normal = normalize(gl_FrontFacing ? smooth_normal : -smooth_normal);
    fragment = vec4(shade(colour.rgb, point, normal, 0.2, sunlight(point, normal)), colour.a);
#elif defined(PICK)
    picked = uvec2(particle_kind, id);
#endif
}

#endif
