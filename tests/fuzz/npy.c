/* Fuzzes the .npy header. An input is the version, an error in the length, the header, a NUL and the data. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <utime.h>

void write_seeds(void)
{
    ADD_SEED("\1\0{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }  \n\0abcdefgh");
    ADD_SEED("\2\0{\"shape\": (1L, 2L, 2L), 'descr': '>i2', 'fortran_order': True}\n\0abcdefgh");
    ADD_SEED("\1\0{'descr': 'float64', 'fortran_order': False, 'shape': (1,), }\0abcdefgh");
    ADD_SEED("\3\0{'descr': '|b1', 'fortran_order': False, 'shape': (), }\0a");
    ADD_SEED("\1\0{'descr': '>c16', 'fortran_order': True, 'shape': (0, 4611686018427387904), }");
    ADD_SEED("\1\0{'descr': [('a\\'', '<U3', [2])], 'fortran_order': False, 'shape': (1,), }\0abcd");
}

void try_input(struct input *input)
{
    uint8_t start[] = {0x93, 'N', 'U', 'M', 'P', 'Y', (uint8_t)take_choice(input, 5), 0};
    int skew = take_choice(input, 256);
    char *header = take_text(input, '\0');
    uint32_t length = (uint32_t)strlen(header) + (uint32_t)(skew > 127 ? skew - 256 : skew);
    struct input parts[] = {{start, sizeof start},
                            {(uint8_t *)&length, start[6] == 1 ? 2 : 4},
                            {(uint8_t *)header, strlen(header)},
                            *input};
    write_parts(private_path("array.npy"), COUNT_OF(parts), parts);
    /* Opening a file that has just been written would wait for the clock. */
    utime(private_path("array.npy"), &(struct utimbuf){0});
    int64_t loaded = load_everything(private_path("array.npy"));
    REQUIRE(loaded <= 0 || loaded == (int64_t)(strlen(header) + input->size) - (uint16_t)length);
    free(header);
}
