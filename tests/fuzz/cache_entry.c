/* Fuzzes an entry of the disk cache. An input is the file, which must miss unless a store would write it. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cache/disk.h"

#define KEY ((struct disk_key){1, 1})
#define ENTRY "00000000000000010000000000000001.clt"

/* The file that the library writes for a binary, valid until the next call. */
static struct input entry_for(const unsigned char *binary, size_t size)
{
    static uint8_t entry[1 << 16];
    remove(private_path(ENTRY));
    clt__disk_store(private_path(""), 1 << 20, KEY, binary, size);
    FILE *file = fopen(private_path(ENTRY), "rb");
    REQUIRE(file);
    size = fread(entry, 1, sizeof entry, file);
    fclose(file);
    return (struct input){entry, size};
}

void write_seeds(void)
{
    static const unsigned char binary[300] = "a program";
    for (size_t size = 1; size < sizeof binary; size *= 16) {
        struct input entry = entry_for(binary, size);
        add_seed(entry.data, entry.size);
    }
}

void try_input(struct input *input)
{
    write_parts(private_path(ENTRY), 1, input);
    chmod(private_path(ENTRY), 0600);
    size_t size;
    unsigned char *binary =
        clt__disk_load(&(struct settings){.cache_dir = (char *)private_path("")}, KEY, &size);
    if (binary) {
        struct input entry = entry_for(binary, size);
        REQUIRE(entry.size == input->size && memcmp(entry.data, input->data, entry.size) == 0);
    }
    free(binary);
}
