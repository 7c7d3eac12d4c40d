/* Scopes: they own tensors, keep the first error, and queue work on a device.
 *
 * One thread at a time uses a scope and those nested in it. Streams of one context run in parallel and
 * may share tensors. Scopes and tensors may be released in any order. */
#ifndef CLTENSOR_SCOPE_H
#define CLTENSOR_SCOPE_H

#include <cltensor/types.h>

/* Opens a new context. `settings` is NULL or a NULL-terminated list of "name=value"; the environment
 * variable CLTENSOR_NAME supplies each default. An unknown name is an error, and so is a variable that is one
 * slip from a setting's, such as CLTENSOR_DEVICES.
 *
 *   device        gpu, cpu, an index, or part of a name. Default: the best GPU, else a CPU device
 *   cache_dir     Default $XDG_CACHE_HOME/cltensor, else ~/.cache/cltensor. Empty: no disk cache
 *   cache_size    A size, such as 4096, 512M or 1.5GiB. Default 1G. 0: nothing is stored
 *   shipped_cache A second cache, searched after cache_dir and never written. It may belong to root
 *   tuning_dir    Where `cltensor tune` saves a device's parameters, which can change the order of sums.
 *                 Default $XDG_CONFIG_HOME/cltensor, else ~/.config/cltensor. Empty: the library's own
 *   memory_limit  Device bytes that the context may hold, written likewise. Default, or 0: all
 *   fusion        0 runs one kernel per operation
 *   schedule      gpu or cpu: that kind of device's tuned kernels, on any device and at any size
 *   compile       auto: work runs on generic kernels until it has paid for a kernel of its own.
 *                 always: every kernel is built first, as by default with `schedule` or log=2.
 *                 never: generic kernels run wherever they can. All three give the same bits
 *   small_work    auto: on a CPU, after a long run of tiny kernels, a call waits for them, and the host does
 *                 small exact work at once until the next launch. Float sums may differ in their last bits.
 *                 device: never, as by default with `schedule`. host: always, on any device
 *   matmul        cpu, gpu, mma, wgmma, clblast or reduction: that back end for matrix products and attention
 *   fft           generic: Fourier transforms never compile for a length. vkfft: VkFFT does all that it can
 *   tf32          1 lets tensor cores round the operands of f32 and c64 matrix products to 10 fraction bits
 *   portable      1 keeps kernels to plain OpenCL C 1.2: none of NVIDIA's instructions, and no subgroups
 *   lapack        The file name or path of LAPACK, or none. By default OpenBLAS, or else the system's
 *   default_float f64: that type, and c128, wherever these headers give f32 and c64 for want of another
 *   log           1 logs decisions, 2 also kernel source
 *   trace         A file for a timeline that Perfetto opens, complete once the context has ended
 *
 * In a size, K, M, G and T are powers of 1,024, as are Ki and KiB and so on. KB, MB, GB and TB are powers of
 * 1,000. Case does not matter.
 *
 * Never returns NULL: a failure is the new scope's error, and that error cannot be cleared. */
CLT_API clt_scope *clt_open(const char *const *settings);

/* A scope with the queue and the error of `parent`, and its own lifetime. Never NULL. */
CLT_API clt_scope *clt_nest(clt_scope *parent);

/* A scope on the context of `s`, with its own queue and error. Never NULL. Safe on any thread. */
CLT_API clt_scope *clt_stream(clt_scope *s);

/* The same on the queue of `s`: for threads whose work should run in one order. */
CLT_API clt_scope *clt_branch(clt_scope *s);

/* Releases the scope's tensors, whose handles must not be used again. A call that gets one soon afterwards
 * usually fails with a value error, but that is only an aid to finding the mistake. */
CLT_API void clt_clear(clt_scope *s);

/* Ends a loop's step: afterwards the scope holds the `count` tensors of `kept` and no others.
 * NULL entries are skipped. */
CLT_API void clt_clear_except(clt_scope *s, int count, clt_tensor *const *kept);

/* Releases the scope and its tensors. Scopes nested in it stay intact. NULL is ignored. */
CLT_API void clt_close(clt_scope *s);

/* Makes `s` hold `x` too, even after an error, and returns `x`. NULL is a value error. */
CLT_API clt_tensor *clt_keep(clt_scope *s, clt_tensor *x);

/* Makes the caller hold `x` too, until clt_release. Both ignore NULL and are safe on any thread. */
CLT_API clt_tensor *clt_retain(clt_tensor *x);
CLT_API void clt_release(clt_tensor *x);

/* Makes the caller hold `x`, which may be NULL, clears the scope, and returns `x`: for language bindings. */
CLT_API clt_tensor *clt_detach(clt_scope *s, clt_tensor *x);

/* The first error since the scope was opened or its error cleared. */
CLT_API clt_status clt_error(const clt_scope *s);

/* Names the call, the operands and the cause; "" without an error. Valid until the error is cleared. */
CLT_API const char *clt_error_message(const clt_scope *s);

CLT_API void clt_clear_error(clt_scope *s);

/* Records an error of the caller's own, unless there is one already. Copies `message`. */
CLT_API void clt_fail(clt_scope *s, clt_status status, const char *message);

/* Told that `done` of `total` steps are complete, from 0 on. Returning false ends the call early, with no
 * error. */
typedef bool clt_progress_callback(void *user, int done, int total);

/* Compiles the generic kernels for the scope's device and schedule, and stores them in the disk cache. Small
 * work then waits for no compiler, in this context or a later one. With an empty cache that takes about a
 * minute on a CPU; kernels that a cache has are only loaded. `progress` may be NULL, and runs on the calling
 * thread.
 *
 * Waits for the scope's queue. Fails during a capture, and with an I/O error if the disk cache is turned off
 * or cannot hold the kernels. Those that were stored before a failure stay. */
CLT_API clt_status clt_warm(clt_scope *s, clt_progress_callback *progress, void *user);

typedef enum clt_counter_id {
    CLT_UPLOADS = 0,
    CLT_DOWNLOADS = 1,
    CLT_UPLOAD_BYTES = 2,
    CLT_DOWNLOAD_BYTES = 3,
    CLT_LAUNCHES = 4,          /* kernels and copies on the device */
    CLT_COMPILES = 5,          /* programs built from source */
    CLT_DISK_HITS = 6,         /* programs loaded from the disk cache */
    CLT_DEVICE_BYTES = 7,      /* device memory in use now */
    CLT_DEVICE_PEAK = 8,       /* the most that CLT_DEVICE_BYTES has been */
    CLT_POOL_BYTES = 9,        /* idle device memory, kept for reuse */
    CLT_WRITTEN_BYTES = 10,    /* what launches have written to tensors */
    CLT_COMPILES_AWAITED = 11, /* those of CLT_COMPILES that a caller waited for */

    /* Launches of generic kernels. Several may do the work of one kernel, and CLT_LAUNCHES counts that one.
     */
    CLT_GENERIC_LAUNCHES = 12
} clt_counter_id;

/* A figure of the scope's whole context; 0 for an unknown `id`. */
CLT_API uint64_t clt_counter(const clt_scope *s, clt_counter_id id);

/* Sends the context's log to `callback` instead of stderr; NULL restores stderr. The `log` setting still
 * decides what is logged. The callback must not call the library. */
typedef void clt_log_callback(void *user, const char *text);
CLT_API void clt_log_to(clt_scope *s, clt_log_callback *callback, void *user);

/* For Ctrl-C, timeouts and progress bars. While a call on `s`, or on a scope that shares its error, launches
 * kernels or waits for the device, it calls `callback` on the same thread about every 40 ms. NULL stops that.
 * The callback may use other scopes, and may end the call with clt_fail on `s`. Work that has started then
 * goes on, and every tensor keeps a sound value, though a write may have taken place. Compiling,
 * clt_event_wait, and a wait to reuse or release memory always run to their end. */
typedef void clt_wait_callback(void *user);
CLT_API void clt_while_waiting(clt_scope *s, clt_wait_callback *callback, void *user);

#endif
