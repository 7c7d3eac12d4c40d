/* What lies below the library: the installed drivers. */
#ifndef CLT_TOOLS_DRIVERS_H
#define CLT_TOOLS_DRIVERS_H

/* Prints a line for each driver that does not load or has no device. */
void diagnose_drivers(void);

#endif
