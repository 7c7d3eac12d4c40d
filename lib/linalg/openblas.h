/* Loading OpenBLAS with the kernels that suit the processor. */
#ifndef CLT_LINALG_OPENBLAS_H
#define CLT_LINALG_OPENBLAS_H

/* As dlopen, for the system's OpenBLAS. */
void *clt__open_openblas(int flags);

#endif
