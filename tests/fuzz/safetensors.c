/* Fuzzes the layout of a safetensors file, and an index that names it as a shard. An input is an error in the
 * length, then the header, the index and the data, with NULs between them. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <utime.h>

void write_seeds(void)
{
    ADD_SEED("\0{\"a\":{\"dtype\":\"F32\",\"shape\":[1,2],\"data_offsets\":[0,8]},"
             "\"b\":{\"dtype\":\"BOOL\",\"shape\":[],\"data_offsets\":[8,9]}}\0"
             "{\"metadata\":{\"total_size\":9},\"weight_map\":{\"a\":\"shard\",\"b\":\"shard\"}}\0stuvwxyz!");
    ADD_SEED("\0{\"__metadata__\":{\"k\":\"v\\u0000\"},\"\\u00e9\":{\"dtype\":\"F8_E4M3\",\"shape\":[2],"
             "\"data_offsets\":[0,2]},\"\":{\"dtype\":\"C64\",\"shape\":[0,4611686018427387904],"
             "\"data_offsets\":[2,2]}}  \0\0xy");
    ADD_SEED("\0{\"__metadata__\":null,\"a\":{\"dtype\":\"BF16\",\"shape\":[1],\"data_offsets\":[2,4]},"
             "\"b\":{\"dtype\":\"I16\",\"shape\":[1],\"data_offsets\":[0,2]}}\0\0wxyz");
}

void try_input(struct input *input)
{
    int skew = take_choice(input, 256);
    char *header = take_text(input, '\0'), *index = take_text(input, '\0');
    uint64_t length = strlen(header) + (uint64_t)(skew > 127 ? skew - 256 : skew);
    struct input parts[] = {{(uint8_t *)&length, sizeof length}, {(uint8_t *)header, strlen(header)}, *input};
    write_parts(private_path("shard"), COUNT_OF(parts), parts);
    /* Opening a file that has just been written would wait for the clock. */
    utime(private_path("shard"), &(struct utimbuf){0});
    int64_t loaded = load_everything(private_path("shard"));
    REQUIRE(loaded <= 0 || loaded <= (int64_t)(strlen(header) + input->size - length));

    if (loaded >= 0 && *index == '{') {
        write_parts(private_path("index"), 1, &(struct input){(uint8_t *)index, strlen(index)});
        REQUIRE(load_everything(private_path("index")) <= loaded);
    }
    free(header);
    free(index);
}
