/* A stand-in for SteamVR's vrclient.so, loaded by Valve's own loader. It plays a script, one step a pose poll, and
 * sends Quit after the last, unless STANDIN_LOOP is set.
 * runtime.py writes the script and defines the SLOT_* numbers from the bindings. input.h has IVRInput. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INDICES = 24, BONES = 31, TEXT = 64, UNKNOWN_PROPERTY = 4, BUFFER_TOO_SMALL = 3, QUIT = 700, INTERFACE_NOT_FOUND = 105 };

typedef struct {
    char serial[TEXT], model[TEXT], driver[TEXT], controller_type[TEXT], setting_key[TEXT], setting[TEXT];
    int32_t device_class, hand, never_tracked;
    float battery;
} Device;
typedef struct { float matrix[12], velocities[6]; int32_t result; char valid, connected; } Pose;
typedef struct { int32_t event, buttons[INDICES], device_at[INDICES]; Pose poses[INDICES]; } Step;
typedef struct { float position[4], w, x, y, z; } VRBoneTransform_t;
typedef struct { int32_t has_skeleton; float trigger; VRBoneTransform_t bones[BONES]; } Hand;
typedef struct { int32_t withheld; Hand hands[2]; } HandStep;

static struct { int32_t init_error, version_error, device_count, step_count; } head;
static Device *devices;
static Step *steps;
static HandStep *hand_steps; /* one for each step, or NULL */
static int polls, pending_event;

static void note(const char *text, int number) {
    FILE *log = fopen(getenv("STANDIN_LOG"), "a");
    fprintf(log, "%s %d\n", text, number);
    fclose(log);
}

static char called[1024]; /* in this connection */

/* Note a function's first use in this connection, by its name in openvr.h. */
static void note_call(const char *name) {
    char line[TEXT];
    snprintf(line, sizeof line, "%s\n", name);
    if (strstr(called, line)) return;
    strcat(called, line);
    FILE *calls = fopen(getenv("STANDIN_CALLS"), "a");
    fputs(line, calls);
    fclose(calls);
}

static Step *current(void) { return &steps[polls < 1 ? 0 : polls > head.step_count ? head.step_count - 1 : polls - 1]; }

static Device *at(uint32_t index) {
    return index < INDICES && current()->device_at[index] >= 0 ? &devices[current()->device_at[index]] : NULL;
}

#include "input.h"

static void get_poses(int universe, float seconds, Pose *out, uint32_t count) {
    if (polls++ == 0) note("universe", universe);
    if (polls > head.step_count && getenv("STANDIN_LOOP")) polls = 2;
    pending_event = polls > head.step_count ? QUIT : current()->event;
    memset(out, 0, count * sizeof *out);
    memcpy(out, current()->poses, (count < INDICES ? count : INDICES) * sizeof *out);
}

static int get_class(uint32_t index) { return at(index) ? at(index)->device_class : 0; }
static int get_hand(uint32_t index) { return at(index) ? at(index)->hand : 0; }

static char get_bool(uint32_t index, int key, int *error) {
    Device *d = at(index);
    int value = !d ? -1 : key == 1026 ? d->battery >= 0 : key == 1038 ? d->never_tracked : -1;
    *error = value < 0 ? UNKNOWN_PROPERTY : 0;
    return value > 0;
}

static float get_float(uint32_t index, int key, int *error) {
    *error = at(index) && key == 1012 && at(index)->battery >= 0 ? 0 : UNKNOWN_PROPERTY;
    return *error ? 0 : at(index)->battery;
}

static uint32_t get_string(uint32_t index, int key, char *out, uint32_t size, int *error) {
    Device *d = at(index);
    const char *text = !d ? "" : key == 1000 ? d->driver : key == 1001 ? d->model : key == 1002 ? d->serial
                       : key == 7000 ? d->controller_type : "";
    *error = !*text ? UNKNOWN_PROPERTY : size <= strlen(text) ? BUFFER_TOO_SMALL : 0;
    if (!*error) strcpy(out, text);
    return *text ? strlen(text) + 1 : 0;
}

/* The legacy calls give nothing, and are only noted. */
static char get_controller_state(void) { return note_call("GetControllerState"), 0; }
static char get_controller_state_with_pose(void) { return note_call("GetControllerStateWithPose"), 0; }

static char poll_event(uint32_t *event, uint32_t size) {
    note_call("PollNextEvent");
    memset(event, 0, size);
    *event = pending_event;
    pending_event = 0;
    return *event != 0;
}

/* SteamVR may kill a client at any time after this, so note whether the watched take had its closing magic. */
static void acknowledge_quit(void) {
    char tail[8] = {0};
    FILE *take = getenv("STANDIN_TAKE") ? fopen(getenv("STANDIN_TAKE"), "rb") : NULL;
    int read = take && !fseek(take, -8, SEEK_END) && fread(tail, 8, 1, take);
    if (take) fclose(take);
    note("acknowledged", read && !memcmp(tail + 1, "MCAP0", 5));
}

static void get_setting(const char *section, const char *key, char *out, uint32_t size, int *error) {
    *error = 5;
    for (int k = 0; k < head.device_count; k++)
        if (!strcmp(section, "trackers") && !strcmp(key, devices[k].setting_key)) {
            snprintf(out, size, "%s", devices[k].setting);
            *error = 0;
        }
}

static void *system_table[128] = {
    [SLOT_getDeviceToAbsoluteTrackingPose] = get_poses,  [SLOT_getTrackedDeviceClass] = get_class,
    [SLOT_getControllerRoleForTrackedDeviceIndex] = get_hand, [SLOT_getBoolTrackedDeviceProperty] = get_bool,
    [SLOT_getFloatTrackedDeviceProperty] = get_float,    [SLOT_getStringTrackedDeviceProperty] = get_string,
    [SLOT_pollNextEvent] = poll_event,                   [SLOT_acknowledgeQuit_Exiting] = acknowledge_quit,
    [SLOT_getControllerState] = get_controller_state,    [SLOT_getControllerStateWithPose] = get_controller_state_with_pose,
};
static void *settings_table[32] = {[SLOT_getString] = get_setting};

static int init(void *self, int application, const char *info) {
    FILE *script = fopen(getenv("STANDIN_SCRIPT"), "rb");
    if (!script || !fread(&head, sizeof head, 1, script)) abort();
    devices = calloc(head.device_count + 1, sizeof *devices);
    steps = calloc(head.step_count, sizeof *steps);
    if (fread(devices, sizeof *devices, head.device_count, script) != head.device_count) abort();
    if (fread(steps, sizeof *steps, head.step_count, script) != head.step_count) abort();
    hand_steps = calloc(head.step_count, sizeof *hand_steps);
    if (!fread(hand_steps, sizeof *hand_steps, head.step_count, script)) {
        free(hand_steps);
        hand_steps = NULL;
    }
    fclose(script);
    polls = pending_event = 0;
    note("init", application);
    *called = 0;
    note_call("Init");
    forget_input();
    return head.init_error;
}

static void cleanup(void *self) { note("cleanup", 0); }

static int check_version(void *self, const char *name) {
    if (strncmp(name, "IVRInput_", 9)) return head.version_error;
    return strcmp(name, INPUT_VERSION) || injected_error("IVRInput") ? INTERFACE_NOT_FOUND : 0;
}

static char is_headset_present(void *self) { return 1; }
static const char *describe_error(void *self, int error) { return "stand-in"; }

static void *get_interface(void *self, const char *name, int *error) {
    *error = 0;
    if (strstr(name, INPUT_VERSION)) return &input_table;
    return strstr(name, "IVRSettings") ? settings_table : system_table;
}

static void *core_table[] = {init, cleanup, check_version, get_interface, is_headset_present, describe_error, describe_error};
static void *core = core_table;

void *VRClientCoreFactory(const char *name, int *code) {
    if (code) *code = 0;
    return &core;
}
