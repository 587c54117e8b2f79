/* IVRInput's skeletal and analog actions, as openvr.h describes them. input.h includes this. */
enum { PARENT_SPACE = 1, WITHOUT_CONTROLLER = 1 };

typedef struct { bool bActive; uint64_t activeOrigin; } InputSkeletalActionData_t;
typedef struct { bool bActive; uint64_t activeOrigin; float x, y, z, deltaX, deltaY, deltaZ, fUpdateTime; } InputAnalogActionData_t;

static const Hand *hand_at(int index) {
    static const Hand idle;
    return hand_steps ? &hand_steps[updated - steps].hands[controller_at(index)->hand - 1] : &idle;
}

/* The index of the controller whose skeleton reaches an action, or -1. */
static int skeleton_origin(uint64_t action) {
    for (int index = 0; index < INDICES; index++)
        if (inputs_bound_to(action, index) & SKELETON && updated->poses[index].connected && hand_at(index)->has_skeleton) return index;
    return -1;
}

static int get_analog_action_data(uint64_t action, InputAnalogActionData_t *data, uint32_t size, uint64_t only_device) {
    BEGIN("GetAnalogActionData");
    if (size != sizeof *data) return INVALID_PARAM;
    int error = only_device ? INVALID_HANDLE : refusal_of(action, "vector1");
    if (error) return error;
    memset(data, 0, size);
    for (int index = 0; index < INDICES; index++)
        if (inputs_bound_to(action, index) & TRIGGER && updated->poses[index].connected)
            *data = (InputAnalogActionData_t){true, FIRST_ORIGIN + index, hand_at(index)->trigger};
    return 0;
}

static int get_skeletal_action_data(uint64_t action, InputSkeletalActionData_t *data, uint32_t size) {
    BEGIN("GetSkeletalActionData");
    if (size != sizeof *data) return INVALID_PARAM;
    int error = refusal_of(action, "skeleton");
    if (error) return error;
    int index = skeleton_origin(action);
    *data = (InputSkeletalActionData_t){index >= 0, index < 0 ? 0 : FIRST_ORIGIN + index};
    return 0;
}

/* A script has its bones in their parents' frames and in the full range of motion, so nothing else can be asked for. */
static int get_skeletal_bone_data(uint64_t action, int space, int range, VRBoneTransform_t *bones, uint32_t count) {
    BEGIN("GetSkeletalBoneData");
    int error = refusal_of(action, "skeleton");
    if (error) return error;
    if (count != BONES) return INVALID_BONE_COUNT;
    if (space != PARENT_SPACE || range != WITHOUT_CONTROLLER) return INVALID_PARAM;
    int index = skeleton_origin(action);
    if (index < 0) return NO_DATA;
    memcpy(bones, hand_at(index)->bones, BONES * sizeof *bones);
    return 0;
}
