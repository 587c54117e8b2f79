/* Just enough JSON to walk SteamVR's files. A value is a pointer to its first character, and NULL is no value. */
typedef const char *Json;

static Json past_spaces(Json at) { return at + strspn(at, " \t\r\n"); }

static Json past_value(Json at) {
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++) at += *at == '\\' && at[1];
        return at + (*at != 0);
    }
    if (*at != '{' && *at != '[') return at + strcspn(at, ",]} \t\r\n");
    for (at++; *at && *at != '}' && *at != ']';) at = strchr("\"{[", *at) ? past_value(at) : at + 1;
    return at + (*at != 0);
}

/* An array's first element, or an object's first key. */
static Json first(Json container) {
    if (!container || (*container != '[' && *container != '{')) return NULL;
    Json at = past_spaces(container + 1);
    return *at == ']' || *at == '}' || !*at ? NULL : at;
}

/* The element after this one, a key's value, or the key after a value. */
static Json next(Json item) {
    if (!item) return NULL;
    Json at = past_spaces(past_value(item));
    return *at == ',' || *at == ':' ? past_spaces(at + 1) : NULL;
}

static int is_text(Json value, const char *text) {
    return value && *value == '"' && !strncmp(value + 1, text, strlen(text)) && value[1 + strlen(text)] == '"';
}

static int text_length(Json text) { return past_value(text) - text - 2; }

static Json member(Json object, const char *key) {
    for (Json at = first(object); at; at = next(next(at)))
        if (is_text(at, key)) return next(at);
    return NULL;
}

/* The first object in an array that has this text under this key. */
static Json element_with(Json array, const char *key, const char *text) {
    for (Json at = first(array); at; at = next(at))
        if (is_text(member(at, key), text)) return at;
    return NULL;
}

/* The file's text, which the caller frees, or NULL. */
static char *read_json(const char *path) {
    enum { LARGEST = 1 << 16 };
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    char *text = calloc(LARGEST + 1, 1);
    if (!fread(text, 1, LARGEST, file)) abort();
    fclose(file);
    return text;
}
