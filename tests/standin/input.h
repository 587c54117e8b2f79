/* IVRInput, with the table, records and error codes of the SDK's openvr.h, and the files of its wiki's pages "Action
 * manifest" and "SteamVR Input". A button reaches an action only through the manifest and its default bindings.
 * STANDIN_INPUT_ERROR=FUNCTION:CODE makes one function fail, or with IVRInput:1 the whole interface. */
#include <stdbool.h>

#include "json.h"

#define INPUT_VERSION "IVRInput_010"

enum { /* EVRInputError */
    NAME_NOT_FOUND = 1, WRONG_TYPE = 2, INVALID_HANDLE = 3, INVALID_PARAM = 4, MAX_CAPACITY_REACHED = 6,
    NO_ACTIVE_ACTION_SET = 8,
};
enum { MOST_HANDLES = 32, LONGEST_PATH = 4096, FIRST_ORIGIN = 1000, CONTROLLER = 2 };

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
static uint64_t active_set;
static Step updated; /* the step of the last UpdateActionState */

static void forget_input(void) {
    free(manifest);
    manifest = NULL;
    handle_count = 1;
    active_set = 0;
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

static int update_action_state(VRActiveActionSet_t *sets, uint32_t size, uint32_t count) {
    BEGIN("UpdateActionState");
    if (size != sizeof *sets) return INVALID_PARAM;
    if (!count) return NO_ACTIVE_ACTION_SET;
    if (!sets->ulActionSet || sets->ulActionSet >= handle_count) return INVALID_HANDLE;
    active_set = sets->ulActionSet;
    updated = *current();
    return 0;
}

/* The bits of a controller's buttons that its type's default bindings lead to an action of the active set. */
static int buttons_bound_to(const char *action, const Device *device) {
    Json url = member(element_with(member(manifest, "default_bindings"), "controller_type", device->controller_type), "binding_url");
    if (!url) return 0;
    char path[2 * LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%.*s", manifest_folder, text_length(url), url + 1);
    char *file = read_json(path);
    int bits = 0;
    Json sources = member(member(member(file, "bindings"), names[active_set]), "sources");
    if (!is_text(member(file, "controller_type"), device->controller_type)) sources = NULL;
    for (Json source = first(sources); source; source = next(source)) {
        Json output = member(member(member(source, "inputs"), "click"), "output");
        for (int bit = 0; BUTTONS[bit]; bit++) {
            snprintf(path, sizeof path, "/user/hand/%s/input/%s", HANDS[device->hand], BUTTONS[bit]);
            if (is_text(member(source, "path"), path) && is_text(member(source, "mode"), "button") && is_text(output, action))
                bits |= 1 << bit;
        }
    }
    free(file);
    return bits;
}

static int get_digital_action_data(uint64_t action, InputDigitalActionData_t *data, uint32_t size, uint64_t only_device) {
    BEGIN("GetDigitalActionData");
    if (size != sizeof *data) return INVALID_PARAM;
    if (!action || action >= handle_count || only_device) return INVALID_HANDLE;
    if (!is_text(member(element_with(member(manifest, "actions"), "name", names[action]), "type"), "boolean")) return WRONG_TYPE;
    if (!active_set) return NO_ACTIVE_ACTION_SET;
    memset(data, 0, size);
    for (int index = 0; index < INDICES && !data->bState; index++) {
        const Device *device = updated.device_at[index] < 0 ? NULL : &devices[updated.device_at[index]];
        if (!device || device->device_class != CONTROLLER || device->hand < 1 || device->hand > 2) continue;
        int bound = buttons_bound_to(names[action], device);
        if (bound) *data = (InputDigitalActionData_t){true, FIRST_ORIGIN + index, (bound & updated.buttons[index]) != 0};
    }
    return 0;
}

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
    .GetOriginTrackedDeviceInfo = get_origin_tracked_device_info,
};
