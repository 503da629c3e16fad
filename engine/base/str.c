#include "engine/base/str.h"

#include <glib.h>

bool str_equal_ignoring_case(Str a, Str b) {
    if (a.size != b.size) return false;
    for (size_t i = 0; i < a.size; i++)
        if (g_ascii_tolower(a.data[i]) != g_ascii_tolower(b.data[i])) return false;
    return true;
}

Str str_trim(Str text) {
    while (text.size && g_ascii_isspace(text.data[0])) text = str_slice(text, 1, text.size);
    while (text.size && g_ascii_isspace(text.data[text.size - 1])) text.size--;
    return text;
}

enum { SUGGESTED_NAME_MAX = 64 };

/* Edits needed to turn one name into the other, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(Str a, Str b) {
    uint8_t cost[SUGGESTED_NAME_MAX + 1][SUGGESTED_NAME_MAX + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            size_t best = i + j;
            if (i && j) {
                bool differ = g_ascii_tolower(a.data[i - 1]) != g_ascii_tolower(b.data[j - 1]);
                best = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a.size][b.size];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    Str wanted = str_from(suggestion->wanted), offered = str_from(candidate);
    if (wanted.size > SUGGESTED_NAME_MAX || offered.size > SUGGESTED_NAME_MAX) return;
    size_t distance = edit_distance(wanted, offered);
    if (distance > (wanted.size + 1) / 3 || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}
