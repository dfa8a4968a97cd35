/* SUPERCOP's and PQClean's mark on bytes that are public from here on. `vexsaber leaks` follows it. */
#ifndef COMPAT_CRYPTO_DECLASSIFY_H
#define COMPAT_CRYPTO_DECLASSIFY_H

#include "../common/marks.h"

#define crypto_declassify(object, length) VX_MARK_PUBLIC(object, length)

#endif
