/* The two macros that PQClean's code takes from its own common folder. */
#ifndef COMPAT_COMPAT_H
#define COMPAT_COMPAT_H

#define PQCLEAN_VLA(type, name, length) type name[length]
#define PQCLEAN_PREVENT_BRANCH_HACK(value) __asm__("" : "+r"(value))

#endif
