/* Lloyd's k-means, written only with broadcasting and reductions, for kmeans.c and kmeans_mpi.c.
 *
 * The expressions speak of every point, centroid and feature at once. Fusion stores none of that. */
#ifndef KMEANS_H
#define KMEANS_H

#include <cltensor.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_ITERATIONS 300

/* The processes that share the points, as one of them sees them. */
struct team {
    int rank, size;
    clt_tensor *(*total)(clt_scope *s, clt_tensor *x); /* of their tensors */
    bool (*is_sound)(clt_scope *s);                    /* whether none of them has an error */
};

/* (n, k): from each of n points to each of k centroids. */
static clt_tensor *squared_distances(clt_scope *s, clt_tensor *points, clt_tensor *centroids)
{
    clt_tensor *differences = clt_subtract(s, clt_expand_dims(s, points, CLT_DIMS(1)), centroids);
    return clt_sum(s, clt_square(s, differences), CLT_DIMS(2), false);
}

/* (n, k): whether each point belongs to each cluster. */
static clt_tensor *membership(clt_scope *s, clt_tensor *labels, int64_t k)
{
    return clt_equal(s, clt_expand_dims(s, labels, CLT_DIMS(1)), clt_arange_int(s, CLT_I64, 0, k, 1));
}

/* The mean of each cluster. An empty one keeps its centroid. */
static clt_tensor *means(clt_scope *s, const struct team *team, clt_tensor *points, clt_tensor *labels,
                         clt_tensor *centroids)
{
    clt_tensor *member = clt_expand_dims(s, membership(s, labels, clt_length_of(centroids, 0)), CLT_DIMS(2));
    clt_tensor *own = clt_where(s, member, clt_expand_dims(s, points, CLT_DIMS(1)), clt_float(s, 0));
    clt_tensor *sums = team->total(s, clt_sum(s, own, CLT_DIMS(0), false));
    clt_tensor *sizes = team->total(s, clt_sum(s, member, CLT_DIMS(0), false));
    return clt_where(s, clt_greater(s, sizes, clt_int(s, 0)), clt_divide(s, sums, sizes), centroids);
}

/* 100,000 points around 10 centres. */
static clt_tensor *generate_points(clt_scope *s)
{
    clt_tensor *centres = clt_random_uniform(s, 1, 0, CLT_F32, CLT_DIMS(10, 16), -2, 2);
    clt_tensor *noise = clt_random_normal(s, 1, 1, CLT_F32, CLT_DIMS(10000, 10, 16), 0, 1);
    return clt_reshape(s, clt_add(s, centres, noise), CLT_DIMS(-1, 16));
}

/* The points that the command line names. */
static clt_tensor *load_points(clt_scope *s, int argc, char **argv)
{
    return argc > 1 ? clt_astype(s, clt_load(s, argv[1]), CLT_F32) : generate_points(s);
}

/* The number of clusters that it asks for. */
static int64_t count_clusters(clt_scope *s, int argc, char **argv, clt_tensor *points)
{
    char *rest = "";
    int64_t k = argc > 2 ? strtoll(argv[2], &rest, 10) : 10;
    if (argc > 3 || *rest || clt_rank_of(points) != 2 || k < 1 || k > clt_length_of(points, 0))
        clt_fail(s, CLT_VALUE_ERROR, "usage: kmeans [points.npy [k]], with a matrix of at least k > 0 rows");
    return k;
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Each process works on its own rows of `all`, and the first reports. */
static void cluster(clt_scope *s, const struct team *team, clt_tensor *all, int64_t k)
{
    clt_eval(s, all);
    double start = seconds();
    int64_t n = clt_length_of(all, 0);
    clt_tensor *points =
        clt_slice(s, all, 0, n * team->rank / team->size, n * (team->rank + 1) / team->size, 1);
    clt_tensor *centroids = clt_slice(s, all, 0, 0, k, 1);
    clt_tensor *labels = clt_int(s, -1);
    int iterations = 0;
    for (bool changed = true; team->is_sound(s) && changed && iterations < MOST_ITERATIONS; iterations++) {
        clt_tensor *previous = labels;
        labels = clt_argmin(s, squared_distances(s, points, centroids), CLT_DIMS(1), false);
        centroids = means(s, team, points, labels, centroids);
        clt_tensor *moved = clt_any(s, clt_not_equal(s, labels, previous), CLT_ALL_AXES, false);
        changed = clt_item(s, team->total(s, moved)) == 1;
        clt_clear_except(s, 3, (clt_tensor *[]){points, labels, centroids});
    }
    clt_tensor *nearest = clt_min(s, squared_distances(s, points, centroids), CLT_DIMS(1), false);
    double inertia = clt_item(s, team->total(s, clt_sum(s, nearest, CLT_ALL_AXES, false)));
    clt_tensor *sizes = team->total(s, clt_sum(s, membership(s, labels, k), CLT_DIMS(0), false));
    if (!team->is_sound(s) || team->rank > 0)
        return;

    printf("device      %s\n", clt_device_text(clt_device_of(s), CLT_DEVICE_NAME));
    printf("points      %" PRId64 " x %" PRId64 "\n", n, clt_length_of(points, 1));
    printf("iterations  %d%s\n", iterations, iterations == MOST_ITERATIONS ? " (the limit)" : "");
    printf("inertia     %.7g\n", inertia);
    printf("time        %.3f s\n", seconds() - start);
    printf("sizes       ");
    clt_print(s, sizes, stdout);
    printf("kernels     %" PRIu64 " launches, %" PRIu64 " compiled, %" PRIu64 " from the disk cache\n",
           clt_counter(s, CLT_LAUNCHES), clt_counter(s, CLT_COMPILES), clt_counter(s, CLT_DISK_HITS));
    printf("transfers   %" PRIu64 " up, %" PRIu64 " down\n", clt_counter(s, CLT_UPLOADS),
           clt_counter(s, CLT_DOWNLOADS));
    printf("peak memory %" PRIu64 " bytes\n", clt_counter(s, CLT_DEVICE_PEAK));
}

#endif
