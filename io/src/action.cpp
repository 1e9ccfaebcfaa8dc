#include "carom/io/action.hpp"

namespace carom::action {

SetMaterial SetMaterial::between(MaterialId id, const Material& before, const Material& after) {
    SetMaterial set{id};
    for (std::size_t index = 0; index < material_keys.size(); ++index) {
        const auto member = material_keys[index].member;
        if (before.*member != after.*member) set.values[index] = after.*member;
    }
    return set;
}

Material SetMaterial::applied_to(Material material) const {
    bool diffuse_is_settled = material.temperature > 0 || material.diffuse > 0;
    for (std::size_t index = 0; index < material_keys.size(); ++index) {
        if (!values[index]) continue;
        give(material, material_keys[index], *values[index]);
        diffuse_is_settled |= material_keys[index].member == &Material::diffuse;
    }
    if (material.temperature > 0 && !diffuse_is_settled) material.diffuse = 1;
    return material;
}

Joint SetJoint::applied_to(Joint joint) const {
    joint.force = force.value_or(joint.force);
    joint.stiffness = stiffness.value_or(joint.stiffness);
    joint.damping = damping.value_or(joint.damping);
    if (motor_speed) joint.motor_speed = motor_speed;
    return joint;
}

}  // namespace carom::action
