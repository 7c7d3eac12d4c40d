/* The OpenCL compiler refuses what only sm_90a has. Such instructions hide behind a comment until the host
 * edits the PTX, and takes out each SM_90A. */

#define SM_90A "//sm_90a "

/* A kernel's first statement. The unedited program never runs, and this spares the driver assembling it. */
#define ONLY_WHEN_EDITED() asm volatile(SM_90A "/*\n\texit;\n" SM_90A "*/" ::: "memory")
