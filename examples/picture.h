/* Saving a picture, for the examples that paint one. */
#ifndef PICTURE_H
#define PICTURE_H

#include <cltensor.h>
#include <inttypes.h>
#include <stdio.h>

/* `image` has bytes, and the shape (height, width, 3). */
static void save_ppm(clt_scope *s, const char *path, clt_tensor *image)
{
    const void *pixels = clt_map(s, image, CLT_READ);
    if (!pixels)
        return;
    FILE *file = fopen(path, "wb");
    bool saved = file &&
                 fprintf(file, "P6 %" PRId64 " %" PRId64 " 255\n", clt_length_of(image, 1),
                         clt_length_of(image, 0)) > 0 &&
                 fwrite(pixels, (size_t)clt_size_of(image), 1, file) == 1;
    if ((file && fclose(file) != 0) || !saved) {
        perror(path);
        clt_fail(s, CLT_IO_ERROR, "the picture was not saved");
    }
    clt_unmap(s, image);
}

#endif
