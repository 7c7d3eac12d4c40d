/* Fuzzes the settings. An input has one on each line. No context is opened, since some settings name files.
 */
#include "fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "device/devices.h"

#define MOST_SETTINGS 16

void write_seeds(void)
{
    ADD_SEED("device=gpu\ncache_dir=\ncache_size=12M\nfusion=0\nschedule=cpu");
    ADD_SEED("device=1\nmemory_limit=9223372036854775807\nmatmul=gpu\ntf32=1\nlog=2\ntrace=a=b");
    ADD_SEED("device=idle\nschedule=gpu\ncache_size=8388607t");
    ADD_SEED("cache_size=1.5 GiB\nmemory_limit=.25TB");
}

/* Exact for a whole number, since a long double holds any of 64 bits. A fraction may round either way. */
static bool spells(const char *text, uint64_t size)
{
    char *unit;
    long double bytes = strtold(text, &unit);
    unit += strspn(unit, " \t\r");
    bool decimal = *unit && (unit[1] | ' ') == 'b';
    for (const char *prefix = "kmgt"; *unit && strchr(prefix, *unit | ' '); prefix++)
        bytes *= decimal ? 1000 : 1024;
    return strchr(text, '.') ? fabsl(bytes - size) < 2 : bytes == size;
}

void try_input(struct input *input)
{
    char *list[MOST_SETTINGS + 1] = {NULL};
    const char *cache_size = "";
    for (int i = 0; i < MOST_SETTINGS && input->size; i++) {
        list[i] = take_text(input, '\n');
        if (strncmp(list[i], "cache_size=", strlen("cache_size=")) == 0)
            cache_size = strchr(list[i], '=') + 1;
    }
    struct settings settings;
    struct error error = {0};
    bool accepted = clt__settings_parse(&settings, (const char *const *)list, &error);
    if (accepted) {
        REQUIRE(!*cache_size || spells(cache_size, settings.cache_size));
        accepted = clt__choose_device(settings.device, &error);
    }
    REQUIRE(accepted == (error.status == CLT_OK) && accepted == !*error.message);
    clt__settings_free(&settings);
    for (int i = 0; list[i]; i++)
        free(list[i]);
}
