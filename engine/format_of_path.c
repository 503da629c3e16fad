#include "engine/formats.h"

bool format_of_path(const char *path, const char **out, Error *err) {
    static const struct {
        const char *extension, *format;
    } known[] = {
        {".csv", "CSV"},           {".tsv", "TabSeparated"},   {".json", "JSONEachRow"},
        {".jsonl", "JSONEachRow"}, {".ndjson", "JSONEachRow"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(known); i++) {
        *out = known[i].format;
        if (str_equal_ignoring_case(str_from(extension), str_from(known[i].extension))) return true;
    }
    error_set(err, ERR_BAD_ARGUMENTS, "the name %s does not tell the file's format", excerpt(str_from(path)).text);
    return WITH_HINT(err, "add FORMAT JSONEachRow, or whichever it is");
}
