/* k-means in one process. The algorithm is in kmeans.h.
 *
 *     cc kmeans.c -o kmeans $(pkg-config --cflags --libs cltensor)
 *     ./kmeans [points.npy [k]] */
#include "kmeans.h"

static clt_tensor *total(clt_scope *s, clt_tensor *x)
{
    (void)s;
    return x;
}

static bool is_sound(clt_scope *s)
{
    return clt_error(s) == CLT_OK;
}

int main(int argc, char **argv)
{
    struct team alone = {0, 1, total, is_sound};
    clt_scope *s = clt_open(NULL);
    clt_tensor *points = load_points(s, argc, argv);
    cluster(s, &alone, points, count_clusters(s, argc, argv, points));

    clt_status status = clt_error(s);
    if (status != CLT_OK)
        fprintf(stderr, "%s\n", clt_error_message(s));
    clt_close(s);
    return status != CLT_OK;
}
