/* IVRInput, with the table, records and error codes of the SDK's openvr.h, and the files of its wiki's pages "Action
 * manifest" and "SteamVR Input". A button reaches an action only through the manifest and its default bindings.
 * STANDIN_INPUT_ERROR=FUNCTION:CODE makes one function fail, or with IVRInput:1 the whole interface. */
#include <stdbool.h>

#include "json.h"

#define INPUT_VERSION "IVRInput_010"

enum { /* EVRInputError */
    NAME_NOT_FOUND = 1, WRONG_TYPE = 2, INVALID_HANDLE = 3, INVALID_PARAM = 4, MAX_CAPACITY_REACHED = 6,
    NO_ACTIVE_ACTION_SET = 8, INVALID_BONE_COUNT = 11, NO_DATA = 13,
};
enum { MOST_HANDLES = 32, LONGEST_PATH = 4096, FIRST_ORIGIN = 1000, CONTROLLER = 2 };
enum { TRIGGER = 1 << 16, SKELETON = 1 << 17 }; /* inputs, after the buttons' bits */
enum { WITH_NO_DATA = 2 }; /* a way in which input is withheld */

typedef struct { bool bActive; uint64_t activeOrigin; bool bState, bChanged; float fUpdateTime; } InputDigitalActionData_t;
typedef struct { uint64_t devicePath; uint32_t trackedDeviceIndex; char rchRenderModelComponentName[128]; } InputOriginInfo_t;
typedef struct {
    uint64_t ulActionSet, ulRestrictedToDevice, ulSecondaryActionSet;
    uint32_t unPadding;
    int32_t nPriority;
} VRActiveActionSet_t;

static const char *const BUTTONS[] = {"system", "application_menu", "grip", "a", "b", "x", "y", NULL}; /* by bit */
static const char *const HANDS[] = {NULL, "left", "right"}; /* by ETrackedControllerRole */

static char *manifest, manifest_folder[LONGEST_PATH];
static char names[MOST_HANDLES][TEXT]; /* by handle, of which 0 is invalid */
static int handle_count;
static Json types[MOST_HANDLES];
static uint32_t active_sets; /* a bit for each handle */
typedef struct { const Device *device; int bits; } Bound;
static Bound bound[MOST_HANDLES][MOST_HANDLES][INDICES]; /* by set, action and index */
static const Step *updated; /* the step of the last UpdateActionState */

static void forget_input(void) {
    free(manifest);
    manifest = NULL;
    handle_count = 1;
    active_sets = 0;
    memset(bound, 0, sizeof bound);
}

static int injected_error(const char *function) {
    const char *wanted = getenv("STANDIN_INPUT_ERROR");
    size_t length = strlen(function);
    return wanted && !strncmp(wanted, function, length) && wanted[length] == ':' ? atoi(wanted + length + 1) : 0;
}

#define BEGIN(function) \
    note_call(function); \
    if (injected_error(function)) return injected_error(function)

static int set_action_manifest_path(const char *path) {
    bool is_late = strstr(called, "PollNextEvent") || strstr(called, "UpdateActionState");
    BEGIN("SetActionManifestPath");
    if (is_late || *path != '/' || !(manifest = read_json(path))) return INVALID_PARAM;
    snprintf(manifest_folder, sizeof manifest_folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    return 0;
}

static int handle_for(const char *list, const char *name, uint64_t *handle) {
    if (!element_with(member(manifest, list), "name", name)) return NAME_NOT_FOUND;
    if (handle_count == MOST_HANDLES) return MAX_CAPACITY_REACHED;
    snprintf(names[handle_count], TEXT, "%s", name);
    types[handle_count] = member(element_with(member(manifest, list), "name", name), "type");
    *handle = handle_count++;
    return 0;
}

static int get_action_set_handle(const char *name, uint64_t *handle) {
    BEGIN("GetActionSetHandle");
    return handle_for("action_sets", name, handle);
}

static int get_action_handle(const char *name, uint64_t *handle) {
    BEGIN("GetActionHandle");
    return handle_for("actions", name, handle);
}

static int withheld(void) { return hand_steps ? hand_steps[updated - steps].withheld : 0; }

static int update_action_state(VRActiveActionSet_t *sets, uint32_t size, uint32_t count) {
    BEGIN("UpdateActionState");
    if (size != sizeof *sets) return INVALID_PARAM;
    if (!count) return NO_ACTIVE_ACTION_SET;
    active_sets = 0;
    for (VRActiveActionSet_t *set = sets; set < sets + count; set++) {
        if (!set->ulActionSet || set->ulActionSet >= handle_count) return INVALID_HANDLE;
        active_sets |= 1u << set->ulActionSet;
    }
    updated = current();
    return withheld() == WITH_NO_DATA ? NO_DATA : 0;
}

static bool leads(Json source, const char *hand, const char *input, const char *mode, const char *slot, const char *action) {
    char path[2 * TEXT];
    snprintf(path, sizeof path, "/user/hand/%s/input/%s", hand, input);
    return is_text(member(source, "path"), path) && is_text(member(source, "mode"), mode)
        && is_text(member(member(member(source, "inputs"), slot), "output"), action);
}

/* The bits of a controller's inputs that its type's default bindings lead to an action of a set. */
static int read_bindings(const char *set, const char *action, const Device *device) {
    Json url = member(element_with(member(manifest, "default_bindings"), "controller_type", device->controller_type), "binding_url");
    if (!url) return 0;
    char path[2 * LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%.*s", manifest_folder, text_length(url), url + 1);
    char *file = read_json(path);
    const char *hand = HANDS[device->hand];
    int bits = 0;
    Json bindings = is_text(member(file, "controller_type"), device->controller_type) ? member(member(file, "bindings"), set) : NULL;
    for (Json source = first(member(bindings, "sources")); source; source = next(source)) {
        for (int bit = 0; BUTTONS[bit]; bit++)
            if (leads(source, hand, BUTTONS[bit], "button", "click", action)) bits |= 1 << bit;
        if (leads(source, hand, "trigger", "trigger", "pull", action)) bits |= TRIGGER;
    }
    snprintf(path, sizeof path, "/skeleton/hand/%s", hand);
    bool is_of_this_hand = is_text(member(element_with(member(manifest, "actions"), "name", action), "skeleton"), path);
    snprintf(path, sizeof path, "/user/hand/%s/input/skeleton/%s", hand, hand);
    if (is_of_this_hand && is_text(member(element_with(member(bindings, "skeleton"), "path", path), "output"), action)) bits |= SKELETON;
    free(file);
    return bits;
}

/* The controller at an index if it has a hand's role, or NULL. */
static const Device *controller_at(int index) {
    const Device *device = updated->device_at[index] < 0 ? NULL : &devices[updated->device_at[index]];
    return device && device->device_class == CONTROLLER && device->hand >= 1 && device->hand <= 2 ? device : NULL;
}

/* The bits of the inputs at an index that reach an action now. The files are read once, so that a benchmark times livetrack. */
static int inputs_bound_to(uint64_t action, int index) {
    const Device *device = controller_at(index);
    if (!device || withheld()) return 0;
    int bits = 0;
    for (int set = 1; set < handle_count; set++) {
        if (!(active_sets >> set & 1)) continue;
        Bound *known = &bound[set][action][index];
        if (known->device != device) *known = (Bound){device, read_bindings(names[set], names[action], device)};
        bits |= known->bits;
    }
    return bits;
}

/* The error with which an action cannot be read as one of a type, or 0. */
static int refusal_of(uint64_t action, const char *type) {
    if (!action || action >= handle_count) return INVALID_HANDLE;
    if (!is_text(types[action], type)) return WRONG_TYPE;
    if (!active_sets) return NO_ACTIVE_ACTION_SET;
    return withheld() == WITH_NO_DATA ? NO_DATA : 0;
}

static int get_digital_action_data(uint64_t action, InputDigitalActionData_t *data, uint32_t size, uint64_t only_device) {
    BEGIN("GetDigitalActionData");
    if (size != sizeof *data) return INVALID_PARAM;
    int error = only_device ? INVALID_HANDLE : refusal_of(action, "boolean");
    if (error) return error;
    memset(data, 0, size);
    for (int index = 0; index < INDICES && !data->bState; index++) {
        int bits = inputs_bound_to(action, index);
        if (bits) *data = (InputDigitalActionData_t){true, FIRST_ORIGIN + index, (bits & updated->buttons[index]) != 0};
    }
    return 0;
}

#include "hands.h"

static int get_origin_tracked_device_info(uint64_t origin, InputOriginInfo_t *info, uint32_t size) {
    BEGIN("GetOriginTrackedDeviceInfo");
    if (size != sizeof *info) return INVALID_PARAM;
    if (origin < FIRST_ORIGIN || origin >= FIRST_ORIGIN + INDICES) return INVALID_HANDLE;
    *info = (InputOriginInfo_t){origin, origin - FIRST_ORIGIN};
    return 0;
}

static struct {
    void *SetActionManifestPath, *GetActionSetHandle, *GetActionHandle, *GetInputSourceHandle, *UpdateActionState,
        *GetDigitalActionData, *GetAnalogActionData, *GetPoseActionDataRelativeToNow, *GetPoseActionDataForNextFrame,
        *GetSkeletalActionData, *GetDominantHand, *SetDominantHand, *GetBoneCount, *GetBoneHierarchy, *GetBoneName,
        *GetSkeletalReferenceTransforms, *GetSkeletalTrackingLevel, *GetSkeletalBoneData, *GetSkeletalSummaryData,
        *GetSkeletalBoneDataCompressed, *DecompressSkeletalBoneData, *TriggerHapticVibrationAction, *GetActionOrigins,
        *GetOriginLocalizedName, *GetOriginTrackedDeviceInfo, *GetActionBindingInfo, *ShowActionOrigins,
        *ShowBindingsForActionSet, *GetComponentStateForBinding, *IsUsingLegacyInput, *OpenBindingUI, *GetBindingVariant;
} input_table = {
    .SetActionManifestPath = set_action_manifest_path,
    .GetActionSetHandle = get_action_set_handle,
    .GetActionHandle = get_action_handle,
    .UpdateActionState = update_action_state,
    .GetDigitalActionData = get_digital_action_data,
    .GetAnalogActionData = get_analog_action_data,
    .GetSkeletalActionData = get_skeletal_action_data,
    .GetSkeletalBoneData = get_skeletal_bone_data,
    .GetOriginTrackedDeviceInfo = get_origin_tracked_device_info,
};
